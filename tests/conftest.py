import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    """The folder of real sales, which are kept outside the project."""
    folder = os.environ.get("HOUSEFIT_TEST_DATA")
    if not folder:
        pytest.skip("HOUSEFIT_TEST_DATA does not name a folder of real sales")
    return Path(folder)


def pytest_sessionfinish(session):
    """With HOUSEFIT_NO_SKIPS set, a skipped test fails the run."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("HOUSEFIT_NO_SKIPS") and reporter.stats.get("skipped"):
        reporter.write_line("\nTests were skipped, and HOUSEFIT_NO_SKIPS is set.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
