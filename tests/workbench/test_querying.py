"""The SPARQL page and the API's page."""

import re

from playwright.sync_api import expect

WORKS = "SELECT ?maker (COUNT(?work) AS ?works) { ?work :madeBy ?maker } GROUP BY ?maker ORDER BY ?maker"
ENDLESS = "SELECT (SUM(STRLEN(CONCAT(STR(?c), STR(?f), STR(?i)))) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i }"


def test_the_editor_completes_from_the_data_and_marks_errors(visit, gallery):
    tab = visit(gallery, "/query")
    editor = tab.field("SPARQL")
    tab.retype("SPARQL", "SELECT ?work WHERE ")
    for typed, offered in ("{ ?work a Paint", ":Painting"), (" ; made", ":madeBy"):
        tab.keyboard.type(typed)
        tab.get_by_role("option", name=offered).first.click()
    expect(editor).to_contain_text("PREFIX : <http://example.org/>SELECT ?work WHERE { ?work a :Painting ; :madeBy}")
    expect(tab.get_by_role("alert")).to_contain_text(re.compile("line 2", re.IGNORECASE))
    expect(tab.locator(".cm-lintRange-error")).to_have_text("}")
    tab.keyboard.insert_text(" :ada ")
    tab.keyboard.press("Control+Enter")
    expect(tab.card("Results")).to_contain_text("2 rows")
    tab.link("Tide").click()
    tab.is_titled("Tide")


def test_an_answer_is_a_table_a_chart_a_graph_a_file_and_a_link(visit, gallery):
    tab = visit(gallery, "/query", {"query": WORKS}, permissions=["clipboard-read", "clipboard-write"])
    expect(tab.get_by_role("row", name="Ada Quill 32")).to_be_visible()
    tab.get_by_text("Download").click()
    assert tab.saved("CSV").split() == ["maker,works", "http://example.org/ada,32", "http://example.org/bo,3"]
    tab.link("Graph").click()
    tab.shows("2 resources")
    tab.link("Chart").click()
    tab.button("Share link").click()
    expect(tab.button("Copied")).to_be_visible()
    tab.goto(tab.evaluate("navigator.clipboard.readText()"))
    expect(tab.get_by_role("group", name="Bar chart")).to_have_text("Ada Quill32Bo Marsh3")
    tab.retype("SPARQL", "SELECT * { VALUES (?year ?n) { (1901 2) (1905 1) (1911 3) } }")
    tab.button("Run").click()
    ticks = ["0", "1", "2", "3", "1902", "1904", "1906", "1908", "1910"]
    expect(tab.get_by_role("img", name="Line chart").locator("text")).to_have_text(ticks)


def test_a_named_query_has_a_form(visit, demo):
    tab = visit(demo, "/query")
    tab.locator("summary", has_text="Ultrasound").click()
    tab.get_by_role("link", name="Findings of kind").click()
    expect(tab.card("Results")).to_contain_text("cholelithiasis")
    tab.field("?kind").fill("us:Cyst")
    tab.button("Run").click()
    expect(tab.card("Results")).to_contain_text("cyst")
    expect(tab.card("Results")).not_to_contain_text("cholelithiasis")
    expect(tab.get_by_role("row").nth(1)).to_be_in_viewport()


def test_a_long_query_blocks_no_one_and_stops(visit, demo):
    tab = visit(demo, "/query", {"query": ENDLESS})
    tab.shows("Running…1 s")
    assert demo.ask("ASK { ?s ?p ?o }").json()["boolean"]
    tab.button("Stop").click()
    expect(tab.get_by_role("alert")).to_contain_text("Cancelled")


def test_the_api_page_tries_a_route(visit, gallery):
    tab = visit(gallery, "/docs")
    tab.get_by_role("link", name="POST /sparql").click()
    tab.field("Body").fill("SELECT ?name { :bo rdfs:label ?name }")
    tab.button("Send").click()
    expect(tab.get_by_label("Answer")).to_contain_text("Bo Marsh")
