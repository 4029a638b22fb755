import os
from pathlib import Path

import pytest

from tests.sales import as_csv, town_sales
from tests.servers import running_server


@pytest.fixture(scope="session")
def town_server(tmp_path_factory):
    """A server with the demo and the model `town`. Tests train under names of their own."""
    with running_server(tmp_path_factory.mktemp("store"), demo=True) as server:
        reply = server.client.post(
            "/train?model=town&features=linear", content=as_csv(town_sales())
        )
        assert reply.status_code == 201, reply.text
        yield server


@pytest.fixture(scope="session")
def http(town_server):
    return town_server.client


@pytest.fixture(scope="session")
def client_programs():
    """The programs of an environment that holds outside clients, whose pins clash with ours."""
    folder = os.environ.get("HOUSEFIT_TEST_CLIENTS")
    if not folder:
        pytest.skip("HOUSEFIT_TEST_CLIENTS does not name an environment with the outside clients")
    return Path(folder, "bin")
