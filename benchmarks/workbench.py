"""How long the workbench's pages take in Chromium, on NPG and on a resource with 100,000 links.

A time runs from the start of navigation to the page's last change or answer. It is the median of three full loads after
a first, which is given apart because the server builds its indexes then.
"""

import shutil
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import httpx
from playwright.sync_api import Page, Request, sync_playwright

from benchmarks.harness import TOKEN, Bench, Run

AIM, LINKS = 0.3, 100_000
CRM = "http://www.cidoc-crm.org/cidoc-crm/"
PORTRAIT, SITTER = "http://data.npg.si.edu/object/36229", "http://data.npg.si.edu/person-institution/63357"
HUB, MEMBER = "http://example.org/hub", "http://example.org/memberOf"
COUNTS = "SELECT ?class (COUNT(*) AS ?n) { ?thing a ?class } GROUP BY ?class"

Pages = list[tuple[str, str, dict[str, str]]]
NPG_PAGES: Pages = [
    ("Home", "/", {}),
    ("A portrait", "/resource", {"iri": PORTRAIT}),
    ("Its graph view", "/resource", {"iri": PORTRAIT, "view": "graph"}),
    ("A query and its table", "/query", {"query": COUNTS}),
    ("Keyword answers", "/search", {"words": "lincoln brady 1864"}),
    ("The map of themes", "/themes", {}),
    ("Facets of 16,846 objects", "/browse", {"class": f"{CRM}E22_Man-Made_Object"}),
    ("Paths", "/paths", {"from": PORTRAIT, "to": SITTER}),
    ("The class tree", "/ontologies/classes", {}),
    ("The load's revision", "/history", {}),
]
HUB_PAGES: Pages = [
    ("Its page", "/resource", {"iri": HUB}),
    ("Its last links", "/resource", {"iri": HUB, "page": f"{LINKS - 10} in {MEMBER}"}),
    ("Its graph view", "/resource", {"iri": HUB, "view": "graph"}),
]

_WATCH = """new MutationObserver(() => (window.changed = performance.now()))
  .observe(document, { subtree: true, childList: true, attributes: true })"""
_DRAWN = "Boolean(document.querySelector('h1')) && !document.querySelector('[aria-busy=true]')"
_FINISHED = "Math.max(changed, ...performance.getEntriesByType('resource').map((one) => one.responseEnd))"


def run(bench: Bench) -> None:
    members = (
        f'<{HUB}/{n}> <{MEMBER}> <{HUB}> ; a <{HUB}/Member> ; <http://schema.org/name> "Member {n}" .\n'
        for n in range(LINKS)
    )
    (bench.scratch / "hub.ttl").write_text("".join(members))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, file, pages in ("NPG", bench.npg(), NPG_PAGES), (f"{LINKS:,} links", "hub.ttl", HUB_PAGES):
            shutil.rmtree(bench.scratch / ".kg", ignore_errors=True)
            bench.kg("load", file)
            with bench.server() as port, browser.new_context(base_url=f"http://127.0.0.1:{port}") as context:
                context.add_init_script(f"sessionStorage.setItem('token', '{TOKEN}'); {_WATCH}")
                page = context.new_page()
                for title, path, parameters in pages:
                    first, *later = (_load(page, f"{path}?{urlencode(parameters)}") for _ in range(4))
                    seconds = statistics.median(later)
                    took = f"{Run(seconds)} (first {Run(first)})"
                    bench.row(f"{name}: {title.lower()}", took, target="under 300 ms", met=seconds < AIM)
                if pages is NPG_PAGES:
                    _beside_a_long_job(bench, port)


def _load(page: Page, address: str) -> float:
    pending: set[Request] = set()
    start, end = (lambda one: pending.add(one)), (lambda one: pending.discard(one))
    listeners = {"request": start, "requestfinished": end, "requestfailed": end}
    for event, listener in listeners.items():
        page.on(event, listener)
    page.goto(address)
    quiet, deadline = 0, time.monotonic() + 120
    while quiet < 2:
        page.wait_for_timeout(120)
        quiet = quiet + 1 if not pending and page.evaluate(_DRAWN) else 0
        if time.monotonic() > deadline or (not pending and page.locator(".problem").count()):
            raise RuntimeError(f"{address} was not drawn: {page.inner_text('main')[:300]}")
    for event, listener in listeners.items():
        page.remove_listener(event, listener)
    return float(page.evaluate(_FINISHED)) / 1000


def _beside_a_long_job(bench: Bench, port: int) -> None:
    """The longest that another reader waits for a description while new themes are found."""
    with httpx.Client(base_url=f"http://127.0.0.1:{port}/api", timeout=120) as client, ThreadPoolExecutor() as pool:
        job, waits = pool.submit(client.get, "/themes", params={"resolution": 4}), []
        while not job.done():
            waits.append(bench.clock(lambda: client.get("/describe", params={"iri": PORTRAIT}), repeat=1).seconds)
        job.result().raise_for_status()
    longest = max(waits)
    bench.row(
        "NPG: longest wait of a reader while themes are found", Run(longest), target="under 300 ms", met=longest < AIM
    )
