import pytest

from tests.sales import flats
from tests.servers import running_server


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with running_server(tmp_path_factory.mktemp("store")) as server:
        for area in ("first", "second"):
            server.client.post("/train", json={"rows": flats(area=area)}).raise_for_status()
        yield server.client


def test_a_plot_is_of_the_live_version_or_the_one_named(client):
    assert ">second<" in client.get("/plots/effects.svg").text
    assert ">first<" in client.get("/plots/effects.svg?version=1").text
    png = client.get("/plots/cost.png")
    assert (png.headers["content-type"], png.content[:4]) == ("image/png", b"\x89PNG")


def test_a_plot_that_is_not_there_says_why(client):
    refused = client.get("/plots/map.svg")
    assert refused.status_code == 404
    assert "latitude and longitude" in refused.json()["detail"]
    assert client.get("/plots/cost.svg?version=9").status_code == 404
    assert "'residuals'" in client.get("/plots/pie.svg").text
