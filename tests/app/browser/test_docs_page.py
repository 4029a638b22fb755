import json

import pytest
from playwright.sync_api import expect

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


@pytest.mark.parametrize("key", [None, "secret"])
def test_the_examples_succeed_as_they_stand(page, tmp_path, key):
    with running_server(tmp_path, demo=True, api_key=key or "") as server:
        page.goto(f"{server.url}/docs")
        if key:
            page.get_by_role("button", name="Authorize").first.click()
            page.locator(".auth-container input").fill(key)
            with page.expect_response("**/openapi.json"):  # Now with the model's fields.
                page.locator(".auth-container button[type=submit]").click()
            page.locator(".close-modal").click()
        expect(page.locator(".opblock").first).to_be_visible()

        status, priced = try_it_out(page, "post", "/predict")
        assert status == 200
        assert priced["low"] < priced["price"] < priced["high"]
        status, trained = try_it_out(page, "post", "/train")
        assert (status, trained["model"]) == (201, "example")
        status, metrics = try_it_out(page, "get", "/metrics")
        assert (status, metrics["version"]) == (200, 0)
