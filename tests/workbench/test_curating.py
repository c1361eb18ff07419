"""Ontologies, quality and history."""

import re

from playwright.sync_api import expect

EX = "http://example.org/"


def test_weights_reorder_the_library(visit, gallery):
    tab = visit(gallery, "/ontologies")
    best = tab.get_by_role("row").nth(1)
    tab.get_by_role("slider", name="History").fill("0")
    expect(best).to_contain_text("body")
    tab.get_by_role("slider", name="History").fill("1")
    tab.get_by_role("slider", name="Authority").fill("0")
    expect(best).to_contain_text("illness")
    tab.link("body").click()
    tab.shows("liver", "Linked from illness")


def test_the_reuse_review_gives_a_module(visit, gallery):
    tab = visit(gallery, "/ontologies/reuse")
    tab.field("Terms").fill("liver\nfever\nhiccup")
    tab.shows("67%of 3 terms covered")
    expect(tab.card("Recommended sources")).to_contain_text("body")
    tab.field("Decision for hiccup").select_option("new")
    tab.shows("0to review")
    module = tab.saved("The module")
    assert all(f'"{label}"' in module for label in ("liver", "fever", "hiccup"))


def test_an_edit_shows_its_impact_and_can_be_reverted(visit, gallery):
    tab = visit(gallery, "/ontologies/classes")
    tab.button("The classes under Work").click()
    tab.link("Sketch").click()
    tab.link("Edit").click()
    before = tab.field("Turtle").inner_text()
    expect(tab.button("Save")).to_be_disabled()
    tab.field("What to add").select_option(label="Subclass of")
    tab.pick("Value", "Person")
    expect(tab.card("Validation and logic")).to_contain_text(re.compile("new unsatisfiable.*Sketch"))
    expect(tab.button("Save anyway")).to_be_enabled()
    tab.retype("Turtle", before)
    tab.field("What to add").select_option(label="Synonym")
    tab.field("Value").fill('a "rough"')
    tab.button("Add").click()
    expect(tab.card("The edit")).to_contain_text("rough")
    tab.field("Message").fill("Add a synonym")
    tab.button("Save").click()
    expect(tab.card("Facts")).to_contain_text('a "rough"')
    tab.go("History")
    expect(tab.get_by_role("region", name="Revision")).to_contain_text(re.compile("Add a synonym.*Sketch.*rough"))
    tab.button("Revert").click()
    tab.button("Revert it").click()
    expect(tab.get_by_label("removed")).to_have_count(1)
    assert not gallery.ask("ASK { :Sketch skos:altLabel ?name }").json()["boolean"]


def test_a_new_class_goes_under_its_parent(visit, gallery):
    tab = visit(gallery, "/ontologies/classes", {"iri": f"{EX}Person"})
    tab.link("New subclass").click()
    tab.field("Its name").fill("art dealer")
    tab.button("Continue").click()
    tab.button("Save").click()
    expect(tab.card("Hierarchy")).to_contain_text("Personart dealer")
    tab.shows(f"{EX}ArtDealer")


def test_validation_opens_down_to_the_resource(visit, gallery):
    tab = visit(gallery, "/quality")
    tab.locator("summary", has_text="xsd:integer").click()
    tab.reload()
    expect(tab.get_by_role("row", name="Orchard unknown")).to_be_visible()
    tab.get_by_text("Report", exact=True).click()
    assert "sh:DatatypeConstraintComponent" in tab.saved("Turtle")
    tab.link("Other shapes").click()
    tab.button("Draft from the data").click()
    expect(tab.field("Shapes")).to_have_value(re.compile("sh:targetClass :Sketch"))
    shape = f"[] sh:targetClass <{EX}Sketch> ; sh:property [ sh:path <{EX}year> ; sh:minCount 1 ] ."
    tab.field("Shapes").fill(f"@prefix sh: <http://www.w3.org/ns/shacl#> . {shape}")
    tab.button("Validate").click()
    tab.shows("30violations")


def test_an_inconsistency_shows_its_causes(visit, gallery):
    tab = visit(gallery, "/quality/reasoning")
    tab.shows(
        "The profile gives", "Inconsistent", "Work disjointWith Person", "Automaton type Person", "Automaton type Work"
    )
    tab.get_by_role("link", name="inferred triples").click()
    expect(tab.card("Results")).to_contain_text("Work")
