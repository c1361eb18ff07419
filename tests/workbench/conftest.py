"""One Chromium, and pages that fail their test on a console error or a request to any other host."""

import runpy
import shutil
from pathlib import Path
from urllib.parse import urlencode

import pytest
from filelock import FileLock
from playwright.sync_api import expect, sync_playwright

from kg import KnowledgeGraph

HERE = Path(__file__).parent
expect.set_options(timeout=20_000)


@pytest.fixture(scope="package")
def browser(tmp_path_factory):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with FileLock(tmp_path_factory.getbasetemp().parent / "bundle.lock"):
        runpy.run_path(str(HERE.parents[1] / "setup.py"))["bundle"]()
    with sync_playwright() as playwright:
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=chromium, args=[offline])


@pytest.fixture(scope="package")
def demo(serve, tmp_path_factory):
    with serve(tmp_path_factory.mktemp("demo"), "--demo") as server:
        yield server


@pytest.fixture(scope="package")
def gallery(serve, tmp_path_factory):
    """A small store with shapes, inferences, a contradiction and a library. Tests write to separate parts of it."""
    folder = tmp_path_factory.mktemp("gallery")
    with KnowledgeGraph(folder / ".kg") as knowledge:
        knowledge.load(HERE / "gallery.trig", message="Open the gallery")
        sketches = "".join(f':sketch{n} a :Sketch ; :madeBy :ada ; rdfs:label "Sketch {n:02}" .' for n in range(30))
        knowledge.update(f"INSERT DATA {{ {sketches} }}")
        knowledge.onto_add(*sorted(HERE.glob("library/*.ttl")))
        knowledge.reason("owl-rl")
    with serve(folder, KG_BASE_IRI="http://example.org/") as server:
        yield server


@pytest.fixture
def faults():
    """What the browser complained of. A test that expects a complaint takes it out."""
    found = []
    yield found
    assert found == []


@pytest.fixture
def visit(browser, faults):
    """Opens a page of a server, in a tab with a session of its own, signed in unless told otherwise."""
    contexts = []

    def opened(server, path="/", parameters=None, *, token=True, **options):
        contexts.append(browser.new_context(**{"base_url": server.url, "locale": "en-GB", **options}))
        page = contexts[-1].new_page()
        own = (f"{server.url}/", f"blob:{server.url}/", "data:")

        def logged(message):
            outlived = "net::ERR_" in message.text and server.process.poll() is not None  # the test stopped its server
            if message.type == "error" and not outlived:
                faults.append(message.text)

        page.on("console", logged)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        contexts[-1].on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        page.goto(path + (f"?{urlencode(parameters)}" if parameters else "") + ("#token=secret" if token else ""))
        return Tab(page)

    yield opened
    for context in contexts:
        context.close()


class Tab:
    """A Playwright page, with short ways to find things by their role and name."""

    def __init__(self, page):
        self.page, self.main = page, page.get_by_role("main")

    def __getattr__(self, name):
        return getattr(self.page, name)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def link(self, name):
        return self.main.get_by_role("link", name=name, exact=True)

    def card(self, name):
        return self.page.get_by_role("region", name=name, exact=True)

    def field(self, name):
        return self.page.get_by_label(name).and_(self.page.locator("input, textarea, select, [contenteditable]"))

    def go(self, name):
        self.page.get_by_role("navigation", name="Workbench").get_by_role("link", name=name, exact=True).click()

    def pick(self, field, text):
        self.field(field).fill(text)
        self.main.get_by_role("listbox").get_by_role("option", name=text).first.click()

    def retype(self, field, text):
        self.field(field).press("Control+a")
        self.page.keyboard.insert_text(text)

    def shows(self, *texts):
        for text in texts:
            expect(self.main).to_contain_text(text)

    def is_titled(self, title):
        expect(self.page.get_by_role("heading", level=1)).to_have_text(title)

    def settles(self):
        expect(self.page.get_by_role("heading", level=1)).to_be_visible()
        expect(self.page.locator("[aria-busy=true]")).to_have_count(0)

    def saved(self, button):
        """The text of the file that a button downloads."""
        with self.page.expect_download() as download:
            self.button(button).click()
        return download.value.path().read_text()
