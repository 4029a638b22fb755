"""Two servers that share only a bucket."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from tests.effort import LONG
from tests.servers import eventually, running_server
from tests.traffic import ASYNC, HOUSE, per_m2_of, sales_at, steady_load, train


@pytest.fixture
def replicas(bucket, tmp_path_factory):
    with ExitStack() as stack:
        # With temporary folders of their own, they are as good as on two machines.
        yield [
            stack.enter_context(running_server(bucket, env={"TMPDIR": str(folder)}))
            for folder in map(tmp_path_factory.mktemp, "ab")
        ]


def all_say(replicas, line):
    scrapes = (each.client.get("/metrics", headers={"Accept": "text/plain"}) for each in replicas)
    return all(line in scrape.text for scrape in scrapes)


def all_serve(replicas, version):
    return all(r.client.post("/predict", json=HOUSE).json()["version"] == version for r in replicas)


def test_replicas_share_versions_and_jobs_and_outlast_the_bucket(s3, replicas):
    first, second = (replica.client for replica in replicas)
    with ThreadPoolExecutor(2) as pool:
        versions = list(pool.map(train, [first, second] * 4, range(1, 9)))
    assert sorted(versions) == list(range(1, 9))
    per_m2 = dict(zip(versions, range(1, 9), strict=True)) | {9: 9}

    job = first.post("/train", json=sales_at(9), headers=ASYNC).headers["Location"]
    eventually(lambda: second.get(job).json()["status"] == "succeeded")
    eventually(lambda: all_serve(replicas, 9))

    with steady_load([replica.url for replica in replicas]) as replies:
        s3.stop()
        try:
            eventually(lambda: all_say(replicas, "housefit_store_up 0.0"))
            assert all_say(replicas, 'housefit_live_version{model="default"} 9.0')
            assert first.post("/models/default/rollback").status_code == 503
            assert first.get("/ready").status_code == first.get("/metrics").status_code == 200
        finally:
            s3.start()
        eventually(lambda: all_say(replicas, "housefit_store_up 1.0"))
        if LONG:
            s3.wait_until_writable()
            assert first.post("/models/default/versions/3/promote").status_code == 200
            eventually(lambda: all_serve(replicas, 3))
    assert replies
    assert all(per_m2_of(reply) == per_m2[reply.json()["version"]] for reply in replies)
