import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.servers import running_server

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
PATIENCE_MS = 90_000


@pytest.fixture(scope="module")  # Not longer: Playwright keeps an event loop running meanwhile.
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("there is no chromium on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture(scope="session")
def locked(tmp_path_factory):
    store = tmp_path_factory.mktemp("store")
    with running_server(store, api_key="writer", read_key="reader", demo=True) as server:
        yield server


@pytest.fixture
def errors():
    """What the browser complained of. A test that provokes a complaint takes it out."""
    found = []
    yield found
    assert not found


@pytest.fixture
def page(browser, errors):
    """A page whose console errors and outside requests fail the test."""
    own = ("http://127.0.0.1:", "blob:", "data:", "file:")
    with browser.new_context(reduced_motion="reduce") as context:
        context.set_default_timeout(PATIENCE_MS)
        context.on("console", lambda said: said.type == "error" and errors.append(said.text))
        context.on("weberror", lambda raised: errors.append(raised.error))
        context.on("request", lambda sent: sent.url.startswith(own) or errors.append(sent.url))
        yield context.new_page()
