"""JupyterLab, the site and a report, in a real Chromium."""

import os
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.parse import unquote
from urllib.request import Request, urlopen

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from lab.course import site
from lab.course.handout import write_copies
from lab.course.lessons import choose
from lab.runs import notebooks
from lab.runs import page as report
from tests.helpers import served

pytestmark = pytest.mark.long
expect.set_options(timeout=90_000)


def inspect(page, files):
    """Open each file with the network cut off, and check its pictures, mathematics and access."""
    problems = []
    page.route(re.compile("^https?:"), lambda route: route.abort())
    page.on("requestfailed", lambda request: problems.append(request.url))
    page.on("pageerror", lambda error: problems.append(str(error)))
    for file in files:
        page.goto(file.as_uri())
        described = "i => i.naturalWidth > 0 && i.alt"
        assert page.evaluate(f"[...document.images].every({described})"), file
        formulas = page.locator("math:visible").all_text_contents()
        assert not [text for text in formulas if "\\" in text], file
        found = Axe().run(page, options={"preload": False}).response["violations"]
        serious = [v for v in found if v["impact"] in ("serious", "critical")]
        problems += [(file.name, v["id"], v["nodes"][0]["html"]) for v in serious]
    assert problems == []


def test_the_report_fits_a_printed_page(page, tmp_path):
    file = tmp_path / "report.html"
    file.write_text(report.page(notebooks.read(notebooks.STUDY_NOTEBOOK)), "utf-8")
    inspect(page, [file])
    assert page.locator("img.figure").count() == 6 and page.locator("math").first.is_visible()
    assert page.locator("table").first.bounding_box()["y"] < 700  # on the first screen
    widest = (
        "Math.max(...[...document.querySelectorAll('table, pre, img')].map(e => "
        "e.getBoundingClientRect().right + e.scrollWidth - e.clientWidth))"
    )
    for media, width in [("screen", 794), ("print", 673)]:  # A4, and A4 less its margins
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 1000})
        assert page.locator("table").count() >= 7 and page.evaluate(widest) <= width + 0.5


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    site.build(out := tmp_path_factory.mktemp("built") / "site", choose(None, None))
    return out


@pytest.mark.slow
def test_the_sites_lessons(page, built):
    inspect(
        page,
        [
            built / "index.html",
            *built.glob("notebooks/0[13478]*.html"),
            *built.glob("docs/[afs]*.html"),
        ],
    )
    page.goto((built / "notebooks/09_image_study.html").as_uri())
    text = page.locator("article").inner_text()
    assert "def contrast(counts):" in text and "Passed" not in text and "** 2 * counts" not in text
    solution = page.locator("details.solution").first
    expect(solution.locator("pre")).to_be_hidden()
    solution.locator("summary").click()
    expect(solution.locator("pre")).to_be_visible()
    with page.expect_download() as download:
        page.locator("a.download").click()
    copy = download.value.path().read_text("utf-8")
    assert download.value.suggested_filename == "09_image_study.ipynb"
    assert "NotImplementedError" in copy and "SOLUTION" not in copy
    assert "THIS_SITE" not in copy and f"{built.as_uri()}/gaussian_bayes_lab-" in copy
    choice = page.locator("details", has_text="The co-occurrence matrix.").first
    expect(choice.locator("p")).to_be_hidden()
    choice.locator("summary").click()
    expect(choice.locator("p")).to_contain_text("Right.")
    assert page.locator(".start").bounding_box()["y"] < 300 and "Colab" in text
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate(
        "[...document.querySelectorAll('.highlight pre')].some(p => p.scrollWidth > p.clientWidth)"
    )
    page.goto((built / "notebooks/06_mixtures.html").as_uri())
    assert page.evaluate(
        "document.fonts.ready.then(f => [...f].some(x => x.family.includes('Lab Maths') && "
        "x.status == 'loaded'))"
    )
    for word, lesson in [
        ("Cholesky", "Gaussian Bayes and the sigmoid"),
        ("GLCM", "From images"),
        ("AUC", "3. ROC"),
    ]:
        page.goto((built / "search.html").as_uri() + f"?q={word}")
        expect(page.locator("ul.search")).to_contain_text(lesson)


CUT = """() => {
    for (const fold of document.querySelectorAll("details")) fold.open = true;
    const formulas = [...document.querySelectorAll("math[display=block]")];
    return formulas.filter(m => m.scrollWidth > m.clientWidth + 1).map(m => m.textContent);
}"""
SHRUNK = """() => {
    const legible = image => image.getBoundingClientRect().width > 0.55 * image.naturalWidth;
    return ![...document.querySelectorAll(".cell_output img")].every(legible);
}"""
MOVE = """async () => {
    const moved = [];
    for (const input of document.querySelectorAll(".slider input")) {
        const slider = input.closest(".slider"), picture = slider.querySelector("img");
        const before = picture.src;
        input.value = input.value == input.max ? input.max - 1 : input.max;
        input.dispatchEvent(new Event("input", {bubbles: true}));
        await picture.decode();
        const caption = slider.querySelector("p").textContent;
        moved.push(picture.src != before && picture.alt == caption);
    }
    return moved;
}"""


def crawl(page, built, hosted):
    """Follow every link, at two widths. Returns the pages seen, and whether each slider moved."""
    with served(built.parent) as address:
        root = f"{address}/site/" if hosted else built.as_uri() + "/"
        page.route(re.compile(r"^https?://(?!127\.0\.0\.1)"), lambda route: route.abort())
        waiting, seen, sliders = [root + "index.html"], set(), []
        while waiting:
            seen.add(address := waiting.pop())
            assert page.goto(address).ok, address
            for width in (390, 1280):
                page.set_viewport_size({"width": width, "height": 800})
                assert page.evaluate("document.documentElement.scrollWidth") <= width, address
                assert not page.evaluate(SHRUNK), address
                assert page.evaluate(CUT) == [], address
                sliders += page.evaluate(MOVE)
            links = {
                link.partition("#")[0]
                for link in page.evaluate("[...document.links].map(a => a.href)")
            }
            for link in (link for link in links - seen - {*waiting} if link.startswith(root)):
                assert (built / unquote(link.removeprefix(root))).is_file(), link
                waiting += [link] * link.endswith(".html")
    return seen, sliders


def test_a_site_of_one_lesson_and_the_manual(page, cli, tmp_path):
    assert cli("site", "--out", tmp_path / "site", "--lessons", 2)[0] == 0
    assert "Start here" in (tmp_path / "site/index.html").read_text("utf-8")
    seen, sliders = crawl(page, tmp_path / "site", hosted=True)
    assert len(seen) >= 1 + 8 and sliders and all(sliders)


@pytest.mark.slow
@pytest.mark.parametrize("hosted", [False, True])
def test_a_crawl_finds_no_dead_link_and_every_slider_moves(page, built, hosted):
    seen, sliders = crawl(page, built, hosted)
    assert len(seen) >= 15 + 8 and len(sliders) == 2 * 14 and all(sliders)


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


CURRENT = "jupyterapp.shell.currentWidget"


def open_lesson(page, base):
    page.goto(f"{base}/lab/tree/04_mahalanobis.ipynb?token=test")
    page.wait_for_function(
        f"window.jupyterapp && {CURRENT}?.sessionContext?.session?.kernel?.status == 'idle'",
        timeout=90_000,
    )


def go_to(page, start):
    page.evaluate(
        f"""start => {{
            const notebook = {CURRENT}.content;
            notebook.activeCellIndex = notebook.widgets.findIndex(
                cell => cell.model.sharedModel.source.startsWith(start));
            return notebook.scrollToItem(notebook.activeCellIndex, 'start');
        }}""",
        start,
    )


def test_a_student_works_saves_and_comes_back(page, tmp_path):
    write_copies(tmp_path, choose(["4"], None))
    page.route(re.compile(r"^https?://(?!127\.0\.0\.1)"), lambda route: route.abort())
    cell = page.locator(".jp-Cell", has_text="show.explore(correlate")
    with jupyterlab(tmp_path) as base:
        open_lesson(page, base)
        page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
        go_to(page, "show.explore")
        expect(cell).to_contain_text("correlation 0.85")
        before = cell.locator("img").get_attribute("src")
        cell.locator(".noUi-base").click(position={"x": 30, "y": 2})
        expect(cell).to_contain_text("correlation -0")
        moved = cell.locator("img").get_attribute("src")
        assert moved != before

        go_to(page, "def mahalanobis_distance")
        verdict = page.locator(".jp-OutputArea-output", has_text=": mahalanobis_distance")
        expect(verdict).to_contain_text("Not attempted")
        for power, expected in [(1, "Is that a distance?"), (0.5, "Passed")]:
            go_to(page, "def mahalanobis_distance")
            page.locator(".jp-Cell.jp-mod-active .cm-content").fill(
                "def mahalanobis_distance(x, m, c): "
                f"return ((x-m) @ np.linalg.solve(c, x-m)) ** {power}"
            )
            page.keyboard.press("Shift+Enter")
            page.keyboard.press("Shift+Enter")
            expect(verdict).to_contain_text(expected)
        page.evaluate(f"{CURRENT}.context.save()")
        page.goto("about:blank")
    with jupyterlab(tmp_path) as base:
        open_lesson(page, base)
        go_to(page, "show.explore")
        expect(cell.locator("img")).to_be_visible()
        assert cell.locator("img").get_attribute("src") == moved
        assert "widget" not in cell.inner_text().lower() and "correlation -0" in cell.inner_text()
        assert "run this cell and all above it" in cell.inner_text()
        page.close()
