"""How long the workbench's pages take in Chromium, on NPG and on a resource with 100,000 links.

A time runs from following a link in the workbench to the page's last change or answer, and is the median of three.
Beside it stand the first visit, when the server builds its indexes, and a reload of the whole document.
"""

import shutil
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import httpx
from playwright.sync_api import Page, Request, sync_playwright

from benchmarks.harness import TOKEN, Bench, Run

AIM, TARGET, LINKS = 0.3, "under 300 ms", 100_000
CRM = "http://www.cidoc-crm.org/cidoc-crm/"
PORTRAIT, SITTER = "http://data.npg.si.edu/object/36229", "http://data.npg.si.edu/person-institution/63357"
HUB, MEMBER = "http://example.org/hub", "http://example.org/memberOf"
COUNTS = "SELECT ?class (COUNT(*) AS ?n) { ?thing a ?class } GROUP BY ?class"

Pages = list[tuple[str, str, dict[str, str]]]
NPG_PAGES: Pages = [
    ("home", "/", {}),
    ("a portrait", "/resource", {"iri": PORTRAIT}),
    ("its graph view", "/resource", {"iri": PORTRAIT, "view": "graph"}),
    ("a query and its table", "/query", {"query": COUNTS}),
    ("keyword answers", "/search", {"words": "lincoln brady 1864"}),
    ("the map of themes", "/themes", {}),
    ("facets of 16,846 objects", "/browse", {"class": f"{CRM}E22_Man-Made_Object"}),
    ("paths", "/paths", {"from": PORTRAIT, "to": SITTER}),
    ("the class tree", "/ontologies/classes", {}),
    ("the load's revision", "/history", {}),
]
HUB_PAGES: Pages = [
    ("its page", "/resource", {"iri": HUB}),
    ("its last links", "/resource", {"iri": HUB, "page": f"{LINKS - 10} in {MEMBER}"}),
    ("its graph view", "/resource", {"iri": HUB, "view": "graph"}),
]

_WATCH = """new MutationObserver(() => (window.changed = performance.now()))
  .observe(document, { subtree: true, childList: true, attributes: true })"""
_DRAWN = "Boolean(document.querySelector('h1')) && !document.querySelector('[aria-busy=true]')"
_FOLLOW = """(href) => {
  const link = document.body.appendChild(Object.assign(document.createElement("a"), { href }));
  window.started = performance.now();
  link.click();
}"""
_FINISHED = """Math.max(changed, ...performance.getEntriesByType("resource").map((one) => one.responseEnd))
  - (window.started ?? 0)"""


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
                    _measure(bench, page, f"{name}: {title}", f"{path}?{urlencode(parameters)}")
                if pages is NPG_PAGES:
                    _beside_a_long_job(bench, port)


def _measure(bench: Bench, page: Page, job: str, address: str) -> None:
    first, reload = (_load(page, address, linked=False) for _ in range(2))
    seconds = statistics.median(_load(page, address, linked=True) for _ in range(3))
    bench.row(job, f"{Run(seconds)} (first {Run(first)}, reload {Run(reload)})", target=TARGET, met=seconds < AIM)


def _load(page: Page, address: str, *, linked: bool) -> float:
    if linked:
        page.evaluate(_FOLLOW, "/import")
        page.get_by_role("button", name="Everything").wait_for()
    pending: set[Request] = set()
    start, end = (lambda one: pending.add(one)), (lambda one: pending.discard(one))
    listeners = {"request": start, "requestfinished": end, "requestfailed": end}
    for event, listener in listeners.items():
        page.on(event, listener)
    page.evaluate(_FOLLOW, address) if linked else page.goto(address)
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
    bench.row("NPG: longest wait of a reader while themes are found", Run(longest), target=TARGET, met=longest < AIM)
