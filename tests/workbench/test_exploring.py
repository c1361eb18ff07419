"""Home, resources and the ways of exploring."""

import re

from kg.api.routes.workbench import PAGES
from playwright.sync_api import expect

EX = "http://example.org/"


def test_every_page_opens_from_the_menu_and_fits_a_narrow_dark_screen(visit, demo):
    tab = visit(demo, viewport={"width": 375, "height": 700}, color_scheme="dark")
    tab.settles()
    entries = tab.locator("#navigation div a")
    paths = entries.evaluate_all("links => links.map((link) => link.pathname)")
    assert {*paths, "/ontologies/edit"} == set(PAGES)
    for at, path in reversed(list(enumerate(paths))):
        tab.button("Menu").click()
        entries.nth(at).click()
        expect(tab.page).to_have_url(path)
        tab.settles()
        expect(tab.get_by_role("alert")).to_have_count(0)
        assert tab.evaluate("document.documentElement.scrollWidth") <= 375, path
    expect(tab.locator("body")).to_have_css("background-color", "rgb(20, 22, 27)")
    tab.button("Colours: system. Switch to light").click()
    expect(tab.locator("body")).to_have_css("background-color", "rgb(248, 247, 244)")


def test_an_empty_store_takes_a_file_the_demo_and_a_library(visit, serve, tmp_path, faults):
    with serve(tmp_path) as server:
        tab = visit(server)
        tab.is_titled("Welcome to Ontoloom")
        file = {"name": "a.nt", "mimeType": "text/plain", "buffer": b"<urn:a> <urn:b> <urn:c> .\n<urn:a> oops .\n"}
        tab.field("Choose files").set_input_files(file)
        expect(tab.get_by_role("alert")).to_contain_text("line 2")
        assert "400" in faults.pop()
        tab.field("Skip and list").check()
        tab.field("Choose files").set_input_files(file)
        tab.is_titled("Your knowledge graph")
        tab.shows("Added 1 triple", "line 2")
        tab.link("revision 1").click()
        tab.button("Revert").click()
        tab.button("Revert it").click()
        tab.shows("Revision 2")
        tab.go("Home")
        tab.button("Install the demo").click()
        tab.get_by_role("link", name="Find the reports with a cyst").click()
        expect(tab.card("Results")).to_contain_text("cyst")
        tab.go("Import and export")
        tab.field("Format").select_option("nq")
        assert "<https://w3id.org/ontoloom/weather> ." in tab.saved("Everything")
        triples = server.ask("SELECT (COUNT(*) AS ?n) { ?s ?p ?o }").json()
        tab.go("Reuse")
        tab.button("Add the shipped ontologies").click()
        tab.shows("86%of 7 terms covered", "1to review")
        tab.go("Library")
        tab.shows("3 ontologies", "Abdominal ultrasound ontology", "they tie")
        assert server.ask("SELECT (COUNT(*) AS ?n) { ?s ?p ?o }").json() == triples


def test_home_leads_to_a_resource_by_keyboard_and_to_a_class_by_its_diagram(visit, gallery):
    tab = visit(gallery)
    tab.get_by_role("group", name="Links between classes").get_by_role("link", name="Painting").click()
    tab.shows("4 instances")
    tab.keyboard.press("/")
    tab.keyboard.type("orch")
    expect(tab.get_by_role("option", name="Orchard")).to_be_visible()
    tab.keyboard.press("ArrowDown")
    tab.keyboard.press("Enter")
    tab.is_titled("Orchard")
    tab.go_back()
    tab.is_titled("Painting")


def test_a_fact_tells_its_graph_revision_proof_and_violations(visit, gallery):
    tab = visit(gallery, "/resource", {"iri": f"{EX}orchard"})
    expect(tab.card("Validation")).to_contain_text("xsd:integer")
    tab.button("About the fact unknown").click()
    expect(tab.locator(".about")).to_contain_text(re.compile("example.org/catalogue.*Open the gallery.*violation"))
    tab.button("About the fact Work").click()
    expect(tab.locator(".about").first).to_contain_text(re.compile("Proof.*cax-sco.*Painting subClassOf Work"))
    expect(tab.card("Related")).to_contain_text("Bo Marsh")
    tab.card("Facts").get_by_role("link", name="Painting").first.click()
    expect(tab.card("Hierarchy")).to_contain_text("WorkPainting")


def test_labels_follow_the_reader_and_the_address_also_gives_rdf(visit, gallery):
    tab = visit(gallery, "/harbour", locale="es-ES", token=False)
    tab.is_titled("El puerto")
    tab.field("The language of labels").select_option("en")
    tab.is_titled("Harbour")
    tab.shows("example.org/licences/by/4.0")
    tab.get_by_text("RDF", exact=True).click()
    turtle = gallery.public.get(tab.url, headers={"Accept": "text/turtle"})
    assert '"El puerto"@es' in turtle.text
    assert tab.saved("Turtle") == turtle.text
    linked = gallery.public.get("/harbour", headers={"Accept": "application/ld+json"}, follow_redirects=True)
    assert linked.headers["content-type"] == "application/ld+json"
    assert "El puerto" in linked.text


def test_links_are_paged_and_the_graph_expands(visit, gallery):
    tab = visit(gallery, "/resource", {"iri": f"{EX}ada"})
    tab.shows("Look twice", "1–10 of 32")
    incoming = tab.card("Linked from").get_by_role("listitem")
    first = incoming.first.inner_text()
    tab.button("Next page").click()
    tab.reload()
    tab.shows("11–20 of 32")
    expect(incoming.first).not_to_have_text(first, use_inner_text=True)
    tab.link("Graph").click()
    tab.field("Chosen node").select_option(label="Harbour")
    tab.button("Expand").click()
    tab.field("Chosen node").select_option(label="Bo Marsh")
    tab.link("Open").click()
    tab.is_titled("Bo Marsh")


def test_an_unknown_resource_says_so(visit, gallery, faults):
    tab = visit(gallery, "/resource", {"iri": f"{EX}nobody"})
    tab.shows("This resource is not in the graph")
    tab.wait_for_load_state("networkidle")
    assert {"404" in faults.pop() for _ in faults[:]} == {True}


def test_search_and_themes_lead_to_each_other(visit, demo):
    tab = visit(demo)
    tab.field("Search the graph").fill("Wren Tomas")
    tab.keyboard.press("Enter")
    answer = tab.get_by_role("group", name="The answer about").first
    expect(answer).to_contain_text("Wren Adeyemi")
    expect(answer).to_contain_text("Tomas Okonde")
    tab.link("Its theme").first.click()
    expect(tab.get_by_role("group", name="Map of themes").locator("[aria-current]")).to_have_count(1)
    tab.field("Search inside this theme").fill("Wren")
    tab.keyboard.press("Enter")
    tab.shows("Inside theme", "Wren Adeyemi")
    tab.link("As a query").first.click()
    expect(tab.card("Results")).to_contain_text("Wren Adeyemi")


def test_preferences_and_patterns_come_from_forms(visit, gallery):
    tab = visit(gallery, "/themes")
    tab.button("Preferences").click()
    tab.pick("Keep together", "made by")
    expect(tab.page).to_have_url(re.compile("together=.*madeBy"))
    expect(tab.get_by_role("group", name="Map of themes")).to_contain_text("Bo Marsh")
    tab.go("Patterns")
    tab.field("The new property").fill(":workedWith")
    tab.field("backwards").check()
    tab.pick("Add a step", "made by")
    tab.field("backwards").uncheck()
    tab.pick("Add a step", "made by")
    tab.button("Add the pattern").click()
    tab.link(":workedWith").click()
    expect(tab.get_by_role("row", name="Ada Quill Bo Marsh")).to_be_visible()
    tab.go_back()
    tab.button("Remove the pattern").click()
    tab.shows("No patterns yet")


def test_paths_join_two_resources(visit, gallery):
    tab = visit(gallery, "/paths")
    tab.pick("From", "Ada Quill")
    tab.pick(re.compile("^To"), "Bo Marsh")
    expect(tab.card("Path 1")).to_contain_text("Harbour")


def test_facets_narrow_a_class(visit, gallery):
    tab = visit(gallery, "/browse")
    tab.pick("Class", "Painting")
    tab.field("oil").click()
    tab.shows("2 instances")
    tab.field("Ada Quill").click()
    tab.reload()
    expect(tab.card("1 instance")).to_contain_text("Harbour")
