import json
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.servers import eventually, free_port
from tests.traffic import sales_at, train

SCRAPER = {"Accept": "text/plain;version=0.0.4"}


def scraped(client, name, **labels):
    families = text_string_to_metric_families(client.get("/metrics", headers=SCRAPER).text)
    samples = (sample for family in families for sample in family.samples if sample.name == name)
    return [sample for sample in samples if labels.items() <= sample.labels.items()]


def evaluate(client, body):
    return client.post("/evaluate?model=counted", json=body)


@contextmanager
def prometheus(folder, target):
    """A real Prometheus that scrapes the target, as a function from a query to its value."""
    if not shutil.which("prometheus"):
        pytest.skip("prometheus is not on PATH.")
    job = {"job_name": "housefit", "scrape_interval": "500ms"}
    job["static_configs"] = [{"targets": [target.removeprefix("http://")]}]
    (folder / "prometheus.yml").write_text(json.dumps({"scrape_configs": [job]}))
    address = f"127.0.0.1:{free_port()}"
    flags = [f"--web.listen-address={address}", f"--storage.tsdb.path={folder}/data"]
    command = ["prometheus", f"--config.file={folder}/prometheus.yml", *flags]

    def value(query):
        reply = httpx.get(
            f"http://{address}/api/v1/query", params={"query": query}, trust_env=False
        )
        found = reply.is_success and reply.json()["data"]["result"]
        return float(found[0]["value"][1]) if found else None

    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            yield value
        finally:
            process.kill()


def test_prometheus_counts_equal_the_requests_sent_to_two_workers(workers, client, tmp_path):
    """/evaluate is counted, since no other test here sends to it."""
    bodies = [sales_at(2)] * 150 + [{"rows": []}] * 17
    with prometheus(tmp_path, workers.url) as value:
        train(client, 2, model="counted")
        with ThreadPoolExecutor(8) as pool:
            replies = list(pool.map(partial(evaluate, client), bodies))
        # A request's id starts with a mark of the worker that answered.
        assert len({reply.headers["X-Request-ID"].partition("-")[0] for reply in replies}) == 2
        eventually(lambda: value('sum(housefit_requests_total{route="/evaluate"})') == 167)
        assert value('housefit_errors_total{route="/evaluate",status="422"}') == 17
        assert value('housefit_request_seconds_count{route="/evaluate",status="200"}') == 150
        assert value('housefit_live_version{model="counted"}') == 1
        score = value('housefit_score{model="counted",sales="train",score="r2"}')
        assert score == pytest.approx(1)
        assert value('housefit_trainings_total{status="succeeded"}') >= 1
    for _ in range(10):  # Whichever worker answers.
        assert scraped(client, "housefit_requests_total", route="/evaluate")[0].value == 150


@pytest.mark.parametrize(
    ("accept", "media_type"),
    [
        ("application/openmetrics-text;version=1.0.0,*/*;q=0.1", "application/openmetrics-text"),
        ("text/plain;version=0.0.4;q=0.5,*/*;q=0.1", "text/plain"),
        ("application/json, text/plain, */*", "application/json"),
        ("*/*", "application/json"),
    ],
)
def test_accept_chooses_the_format_and_a_scraper_needs_no_model(client, accept, media_type):
    reply = client.get("/metrics", headers={"Accept": accept})
    assert reply.headers["Content-Type"].startswith(media_type)
    assert reply.status_code == (404 if media_type == "application/json" else 200)


def test_a_client_cannot_add_labels(client):
    for path in ("/wild1", "/models/wild2/versions", "/jobs/wild3", "/metrics?model=wild4"):
        client.get(path)
    eventually(lambda: scraped(client, "housefit_errors_total", route="/jobs/{id}"))
    assert "wild" not in client.get("/metrics", headers=SCRAPER).text


def test_drift_follows_recent_houses_over_all_workers(client):
    def after(areas, houses):
        for start in range(0, len(areas), 500):
            body = {"columns": {"area": areas[start : start + 500]}}
            client.post("/predict?model=moving", json=body).raise_for_status()
        return eventually(
            lambda: (
                (now := client.get("/metrics?model=moving").json())["drift_houses"] >= houses
                and now["drift"]["area"] is not None
                and now
            )
        )

    train(client, 2, model="moving")
    assert client.get("/metrics?model=moving").json()["drift"] == {"area": None}
    assert after(list(range(90, 110)) * 100, houses=2000)["drift"]["area"] < 0.01
    assert after([300] * 3000, houses=5000)["drift"]["area"] > 0.25
    assert scraped(client, "housefit_drift", model="moving", feature="area")[0].value > 0.25
    after(list(range(90, 110)) * 1000, houses=5000)
    eventually(lambda: client.get("/metrics?model=moving").json()["drift"]["area"] < 0.01)
