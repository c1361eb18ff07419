"""Data stays text, the policy holds, and only the token's holder writes."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import urlencode

import pytest
from kg.api.routes.workbench import PAGES
from playwright.sync_api import expect

TRAP, LABEL = "<javascript:alert(1)>", "Trap <img"
VIEWS = [
    ("/resource", {"iri": TRAP}, "<script>alert(2)</script>"),
    ("/resource", {"iri": TRAP, "view": "graph"}, "Bait <svg"),
    ("/search", {"words": "trap bait"}, LABEL),
    ("/paths", {"from": TRAP, "to": "<data:text/html,bait>"}, LABEL),
    ("/browse", {"class": ":Trap"}, LABEL),
    ("/query", {"query": "SELECT * { GRAPH :markup { ?s ?p ?o } }"}, LABEL),
    ("/ontologies/classes", {"iri": ":Trap"}, "<iframe"),
    ("/quality", {}, "<img src=/health>"),
    ("/history", {"revision": 1, "offset": 50}, "<img src=/health>"),
]


def test_markup_and_script_iris_do_nothing(visit, gallery):
    tab = visit(gallery, "/import")
    for path, parameters, text in VIEWS:
        tab.goto(f"{path}?{urlencode(parameters)}")
        tab.shows(text)
        tab.settles()
        assert tab.main.locator("img, script, iframe, [onload], [onerror]").count() == 0, path
        targets = tab.main.locator("[href]").evaluate_all("links => links.map((link) => link.getAttribute('href'))")
        assert [target for target in targets if not target.startswith("/")] == [], path
    tab.field("Search").fill("trap")
    tab.get_by_role("option", name=LABEL).click()
    tab.link("Bait <svg onload=alert(5)>").first.click()
    expect(tab.page).to_have_title("Bait <svg onload=alert(5)> · Ontoloom")


def test_the_policy_is_strict_and_the_browser_enforces_it(visit, gallery, faults):
    for path in [*PAGES, "/resource?iri=:ada"]:
        header = gallery.public.get(path, headers={"Accept": "text/html"}).headers["content-security-policy"]
        policy = dict(part.strip().split(" ", 1) for part in header.split(";"))
        assert (policy["script-src"], policy["connect-src"]) == ("'self'", "'self'")
        assert {policy[name] for name in ("default-src", "base-uri", "form-action", "frame-ancestors")} == {"'none'"}
        assert "unsafe" not in header
    assert "sandbox" in gallery.public.get("/resource?iri=:ada&format=rdf").headers["content-security-policy"]
    tab = visit(gallery, "/import")
    assert tab.evaluate("try { document.body.innerHTML = '<b>' } catch (error) { error.name }") == "TypeError"
    tab.settles()
    assert "TrustedHTML" in faults.pop()


def test_a_write_needs_the_token_and_a_link_never_makes_one(visit, gallery):
    def written():
        return gallery.ask("ASK { :note :text 1 }").json()["boolean"]

    tab = visit(gallery, "/history", token=False)
    tab.shows("This needs the server's token")
    tab.goto(f"/query?{urlencode({'query': 'INSERT DATA { :note :text 1 }'})}")
    tab.button("Run").click()
    tab.button("Apply the update").click()
    dialog = tab.get_by_role("dialog", name="Sign in")
    for token in "wrong", "secret":
        dialog.get_by_label("Token").fill(token)
        tab.keyboard.press("Enter")
        if token == "wrong":
            expect(dialog).to_contain_text("not this server's token")
    expect(dialog).to_be_hidden()
    tab.reload()
    tab.shows("This is an update")
    assert not written()
    tab.button("Run").click()
    tab.button("Apply the update").click()
    tab.shows("added 1 triple")
    assert written()
    assert tab.context.cookies() == []


def test_files_served_to_the_token_alone_are_hidden_until_sign_in_and_read_only(visit, serve, tmp_path):
    with serve(tmp_path, Path(__file__).with_name("gallery.trig"), "--reads", "token") as server:
        assert server.public.get("/resource?iri=:ada&format=ttl").status_code == 401
        tab = visit(server, "/resource", {"iri": ":ada"}, token=False)
        tab.main.get_by_role("button", name="Sign in").click()
        tab.field("Token").fill("secret")
        tab.keyboard.press("Enter")
        tab.is_titled("Ada Quill")
        expect(tab.link("Edit")).to_have_count(0)
        tab.button("Sign out").click()
        tab.shows("This needs the server's token")


def test_every_route_that_the_description_locks_is_locked(gallery):
    paths = gallery.public.get("/openapi.json").json()["paths"]
    locked = [(way, path) for path, ways in paths.items() for way, one in ways.items() if "security" in one]
    assert {("post", "/api/load"), ("post", "/api/onto/edit"), ("get", "/api/log")} <= set(locked)
    assert {gallery.public.request(way, path.format(revision=1)).status_code for way, path in locked} == {401}
    saves = ("/api/link", "/api/ultrasound", "/api/weather/extract", "/api/requirements")
    body = {"documents": [{"text": "Ada Quill"}], "save": True}
    assert {gallery.public.post(path, json=body).status_code for path in saves} == {401}


@pytest.fixture
def other_site(gallery):
    """A page of another origin, whose form posts an update to the gallery."""

    class Form(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            field = "<input name=update value='INSERT DATA { :other :text 1 }'>"
            self.wfile.write(f"<form method=post action={gallery.url}/sparql>{field}<button>Send</button>".encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Form) as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_another_site_cannot_write_through_a_signed_in_tab(visit, gallery, other_site, faults):
    tab = visit(gallery, "/history")
    tab.shows("Open the gallery")
    tab.goto(other_site)
    with tab.expect_response(f"{gallery.url}/sparql") as answer:
        tab.button("Send").click()
    assert answer.value.status == 403
    assert not gallery.ask("ASK { :other ?p ?o }").json()["boolean"]
    tab.close()
    faults[:] = [fault for fault in faults if not (fault.startswith(other_site) or "403" in fault)]


def test_the_lock_file_pins_every_package_and_names_no_registry():
    lock = json.loads((Path(__file__).parents[2] / "api/workbench/package-lock.json").read_text())
    packages = [one for name, one in lock["packages"].items() if name]
    assert packages
    assert all("integrity" in one and "resolved" not in one for one in packages)


def test_a_reload_while_signing_in_keeps_the_token(visit, gallery):
    tab = visit(gallery, "/import", token=False)
    tab.settles()
    tab.route("**/workbench/session", lambda route: None, times=1)  # the first answer never comes
    with tab.expect_request("**/workbench/session"):
        tab.goto("/history#token=secret", wait_until="commit")
    expect(tab.page).to_have_url("/history")
    tab.reload()
    tab.shows("Open the gallery")
