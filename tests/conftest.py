import gc
import os
import shutil

import matplotlib
import pytest
from hypothesis import settings

import lab
from tests.helpers import SHARED

gc.set_threshold(200_000)  # as the command line does: the default makes imports slow
matplotlib.use("agg")
settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("LAB_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the real data in ../shared/data")
    return SHARED


@pytest.fixture(scope="session")
def wdbc():
    return lab.load_data("wdbc")


@pytest.fixture(scope="session")
def wdbc_study(wdbc):
    return lab.run_study(wdbc)


@pytest.fixture
def cli(capsys):
    """Run a lab command in this process, and return its status and all that it printed."""
    from lab.cli import main

    def run(*words):
        status = main([str(word) for word in words])
        return status, "".join(capsys.readouterr())

    return run


@pytest.fixture
def page():
    """A page of a real Chromium."""
    from playwright.sync_api import sync_playwright

    installed = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    chromium = os.environ.get("LAB_CHROMIUM") or next(filter(None, installed), None)
    if not chromium:
        pytest.skip("needs Chromium on PATH, or in LAB_CHROMIUM")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])
        yield browser.new_page(viewport={"width": 1300, "height": 1000})
        browser.close()
