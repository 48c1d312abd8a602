"""JupyterLab, the site and a report, in a real Chromium."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.request import Request, urlopen

import pytest
from axe_playwright_python.sync_playwright import Axe
from lab._run.handout import write_copies
from playwright.sync_api import expect, sync_playwright

from lab._run import notebooks, report, site

NAMES = ("chromium", "chromium-browser", "google-chrome")
CHROMIUM = os.environ.get("LAB_CHROMIUM") or next(filter(None, map(shutil.which, NAMES)), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on PATH, or in LAB_CHROMIUM")
expect.set_options(timeout=90_000)


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-quic"])
        yield browser.new_page(viewport={"width": 1300, "height": 1000})
        browser.close()


def inspect(page, files):
    """Open each file with the network cut off, and check its pictures, mathematics and access."""
    problems = []
    page.route(re.compile("^https?:"), lambda route: route.abort())
    page.on("requestfailed", lambda request: problems.append(request.url))
    page.on("pageerror", lambda error: problems.append(str(error)))
    for file in files:
        page.goto(file.as_uri())
        assert page.evaluate("[...document.images].every(i => i.naturalWidth > 0 && i.alt)"), file
        formulas = page.locator("math:visible").all_text_contents()
        assert not [text for text in formulas if "\\" in text], file
        found = Axe().run(page, options={"preload": False}).response["violations"]
        serious = [v for v in found if v["impact"] in ("serious", "critical")]
        problems += [(file.name, v["id"], v["nodes"][0]["html"]) for v in serious]
    assert problems == []


def test_the_report(page, tmp_path):
    file = tmp_path / "report.html"
    file.write_text(report.page(notebooks.read(notebooks.STUDY_NOTEBOOK)), "utf-8")
    inspect(page, [file])
    assert page.locator("img").count() == 4 and page.locator("math").first.is_visible()


def test_the_site(page, tmp_path):
    site.build(out := tmp_path / "site")
    inspect(page, [out / "index.html", *out.glob("notebooks/*.html"), *out.glob("docs/*.html")])
    page.goto((out / "notebooks/01_gaussian_bayes.html").as_uri())
    assert page.locator("math[display=block]").first.bounding_box()["height"] > 30
    solution = page.locator("details.solution").first
    expect(solution.locator("pre")).to_be_hidden()
    solution.locator("summary").click()
    expect(solution.locator("pre")).to_be_visible()
    assert (out / "notebooks" / page.locator("a.download").get_attribute("href")).is_file()
    page.goto((out / "search.html").as_uri() + "?q=Cholesky")
    expect(page.locator("ul.search")).to_contain_text("Gaussian Bayes and the sigmoid")


@contextmanager
def jupyterlab(folder):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}"]
    options += ["--IdentityProvider.token=test", "--LabApp.expose_app_in_browser=True"]
    options += ["--LabApp.news_url=", "--LabApp.extension_manager=readonly"]
    options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    own = {
        f"JUPYTERLAB_{name}_DIR": str(folder / f".{name}") for name in ("SETTINGS", "WORKSPACES")
    }
    command = [sys.executable, "-m", "lab", "explore", folder, "--jupyter", *options]
    base = f"http://127.0.0.1:{port}"
    with subprocess.Popen(command, env=os.environ | own) as process:
        for _ in range(300):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.2)
        try:
            yield base
        finally:
            urlopen(Request(f"{base}/api/shutdown?token=test", method="POST")).close()
            process.wait(60)


def test_a_student_in_jupyterlab(page, tmp_path):
    write_copies(tmp_path)
    page.route(re.compile(r"^https?://(?!127\.0\.0\.1)"), lambda route: route.abort())
    with jupyterlab(tmp_path) as base:
        page.goto(f"{base}/lab/tree/04_mahalanobis.ipynb?token=test")
        current = "jupyterapp.shell.currentWidget"
        page.wait_for_function(
            f"window.jupyterapp && {current}?.sessionContext?.session?.kernel?.status == 'idle'",
            timeout=90_000,
        )
        page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")

        def go_to(start):
            page.evaluate(
                f"""start => {{
                    const notebook = {current}.content;
                    notebook.activeCellIndex = notebook.widgets.findIndex(
                        cell => cell.model.sharedModel.source.startsWith(start));
                    return notebook.scrollToItem(notebook.activeCellIndex, 'start');
                }}""",
                start,
            )

        go_to("def correlate")
        picture = page.locator(".widget-html img")
        expect(picture).to_have_attribute("alt", re.compile("correlation 0.85"))
        before = picture.get_attribute("src")
        page.locator(".noUi-base").click(position={"x": 30, "y": 2})
        expect(picture).to_have_attribute("alt", re.compile("correlation -0"))
        assert picture.get_attribute("src") != before

        go_to("def mahalanobis_distance")
        verdict = page.locator(".jp-OutputArea-output", has_text=": mahalanobis_distance")
        expect(verdict).to_contain_text("Not attempted")
        for power, expected in [(1, "Is that a distance?"), (0.5, "Passed")]:
            go_to("def mahalanobis_distance")
            page.locator(".jp-Cell.jp-mod-active .cm-content").fill(
                "def mahalanobis_distance(x, m, c): "
                f"return ((x-m) @ np.linalg.solve(c, x-m)) ** {power}"
            )
            page.keyboard.press("Shift+Enter")
            page.keyboard.press("Shift+Enter")
            expect(verdict).to_contain_text(expected)
        page.close()
