import json
import statistics

import pytest

from tests.sales import flats
from tests.servers import running_server


def try_it_out(page, method, path):
    """Execute an operation's example as it stands, and return the status and the JSON."""
    operation = page.locator(f'.opblock-{method}:has([data-path="{path}"])')
    operation.locator(".opblock-summary-control").click()
    operation.get_by_role("button", name="Try it out").click()
    operation.get_by_role("button", name="Execute").click()
    answer = operation.locator(".live-responses-table .response")
    status = int(answer.locator(".response-col_status").inner_text())
    return status, json.loads(answer.locator(".highlight-code code").inner_text())


def test_the_examples_succeed_as_they_stand(page, tmp_path):
    with running_server(tmp_path) as server:
        server.client.post("/train", json={"rows": flats()}).raise_for_status()
        page.goto(f"{server.url}/docs")
        status, priced = try_it_out(page, "post", "/predict")
        area = statistics.median(flat["area"] for flat in flats())
        assert (status, priced["price"]) == (200, pytest.approx(20 + 3 * area, rel=0.02))
        status, trained = try_it_out(page, "post", "/train")
        assert (status, trained["model"]) == (201, "example")
        status, metrics = try_it_out(page, "get", "/metrics")
        assert (status, metrics["version"]) == (200, 1)


def test_the_models_example_appears_once_a_key_is_given(page, locked):
    page.goto(f"{locked.url}/docs")
    page.locator(".auth-wrapper .authorize").click()
    page.locator(".auth-container input").fill("reader")
    with page.expect_response("**/openapi.json*"):
        page.locator(".auth-container button[type=submit]").click()
    page.locator(".close-modal").click()
    status, priced = try_it_out(page, "post", "/predict")
    assert (status, priced["version"]) == (200, 0)
