import pytest

from kg import KnowledgeGraph
from kg.authoring.lint import rules_for

CLEAN = """<http://example.org/o> a owl:Ontology ; dcterms:title "t" ; dcterms:description "d" ; dcterms:license <a:l> .
:A a owl:Class ; rdfs:label "a", "a"@es ; skos:definition "First." ; oboInOwl:hasDbXref "X:1" .
:B a owl:Class ; rdfs:label "b" ; skos:definition "Second." ; rdfs:subClassOf :A, [ a owl:Restriction ;
    owl:onProperty :p ; owl:someValuesFrom :A ] ; oboInOwl:hasExactSynonym "bee" .
:p a owl:ObjectProperty ; rdfs:label "p" ; skos:definition "Third." ; rdfs:domain :A .
:Old a owl:Class ; owl:deprecated true ; obo:IAO_0100001 :A .
obo:X_1 a owl:Class ; rdfs:subClassOf :A .
"""
FAULTS = {
    "missing-label": ":C a owl:Class .",
    "multiple-labels": ':B rdfs:label "other" .',
    "duplicate-label": ':C a owl:Class ; skos:prefLabel "b" .',
    "label-whitespace": ':B rdfs:label "x\\ty"@de .',
    "annotation-whitespace": ':B skos:altLabel "x " .',
    "empty-annotation": ':B rdfs:comment "" .',
    "label-not-text": ":B rdfs:label :A .",
    "missing-definition": ":C a owl:Class .",
    "multiple-definitions": ':B skos:definition "Other." .',
    "duplicate-definition": ':C skos:definition "First." .',
    "circular-definition": ':C rdfs:label "cat" ; skos:definition "A cat." .',
    "synonym-is-label": ':B skos:altLabel "b" .',
    "duplicate-exact-synonym": ':A oboInOwl:hasExactSynonym "bee" .',
    "synonym-in-two-scopes": ':B oboInOwl:hasBroadSynonym "bee" .',
    "invalid-xref": ':B oboInOwl:hasDbXref "see page 4" .',
    "missing-ontology-header": ("a owl:Ontology", "a :A"),
    "missing-ontology-title": ("dcterms:title", ":x"),
    "missing-ontology-description": ("dcterms:description", ":x"),
    "missing-ontology-licence": ("dcterms:license", ":x"),
    "subclass-cycle": ":A rdfs:subClassOf :B .",
    "subproperty-cycle": ":p rdfs:subPropertyOf :q . :q rdfs:subPropertyOf :p .",
    "self-reference": ":A rdfs:subClassOf :A .",
    "redundant-parent": ":C rdfs:subClassOf :A, :B .",
    "disjoint-with-ancestor": ":A owl:disjointWith :B .",
    "isolated-class": ":C a owl:Class .",
    "equivalent-named-classes": ":A owl:equivalentClass :B .",
    "multiple-logical-definitions": ":A owl:equivalentClass [ owl:unionOf (:B :C) ], [ owl:complementOf :D ] .",
    "multiple-domains": ":p rdfs:domain :C .",
    "missing-domain-or-range": ":q a owl:DatatypeProperty .",
    "illegal-punning": ":p a owl:DatatypeProperty .",
    "range-of-wrong-kind": ":p rdfs:range xsd:string .",
    "value-of-wrong-kind": ':i :p "text" .',
    "text-in-axiom": ':B rdfs:subClassOf "A" .',
    "incomplete-restriction": ":A rdfs:subClassOf [a owl:Restriction; owl:onProperty :p; owl:qualifiedCardinality 1] .",
    "transitive-with-cardinality": ":p a owl:TransitiveProperty, owl:FunctionalProperty .",
    "own-inverse": ":p owl:inverseOf :p .",
    "undeclared-class": ":B rdfs:subClassOf [ owl:someValuesFrom :Typo ] .",
    "undeclared-property": ":p rdfs:subPropertyOf :typo .",
    "undeclared-term": ":C rdfs:subClassOf :A .",
    "unknown-built-in": ":B rdfs:subclassOf :A .",
    "obsolete-term-used": ":B owl:equivalentClass [ owl:intersectionOf (:A [ owl:someValuesFrom :Old ]) ] .",
    "obsolete-with-axioms": ":Old rdfs:subClassOf :A .",
    "obsolete-without-replacement": ":B owl:deprecated true .",
    "obsolete-not-marked": ':C rdfs:label "obsolete cat" .',
    "replacement-is-obsolete": ":A owl:deprecated true .",
    "deprecated-not-boolean": ':B owl:deprecated "true" .',
    "annotated-axiom-missing": "[] owl:annotatedSource :B ; owl:annotatedProperty rdfs:label ;"
    " owl:annotatedTarget 'was' .",
}


def test_a_clean_ontology_has_no_finding_and_every_rule_has_a_case(write):
    assert list(KnowledgeGraph().onto_lint(write("o.ttl", CLEAN))) == []
    assert {rule.name for rule in rules_for() if rule.fix} == FAULTS.keys()


@pytest.mark.parametrize("rule", FAULTS)
def test_each_rule_finds_its_fault(write, rule):
    fault = FAULTS[rule]
    report = KnowledgeGraph().onto_lint(
        write("o.ttl", CLEAN + fault if isinstance(fault, str) else CLEAN.replace(*fault)), only=[rule]
    )
    assert {finding.rule for finding in report} == {rule}
    assert not any("{" in finding.message or "_:" in str(finding) for finding in report)


@pytest.mark.parametrize("extension", ["ttl", "owl", "obo", "ofn"])
def test_findings_name_the_file_and_line(cli, write, extension):
    write(
        "in.ttl",
        "<http://purl.obolibrary.org/obo/x.owl> a owl:Ontology ."
        " obo:X_1 a owl:Class ; rdfs:label 'a' . obo:X_2 a owl:Class ; rdfs:subClassOf obo:X_1 .",
    )
    assert cli("export", "--data", "in.ttl", "-o", f"x.{extension}").exit_code == 0
    result = cli("onto", "lint", f"x.{extension}", "--rule", "missing-label", "--json")
    (finding,) = result.rows
    assert (result.exit_code, finding["file"]) == (1, f"x.{extension}")
    line = write("x", "").with_suffix(f".{extension}").read_text().split("\n")[finding["line"] - 1]
    assert "X_2" in line.replace(":", "_")


def test_a_project_sets_levels_exempts_terms_and_adds_rules(cli, write):
    write("o.ttl", CLEAN + ":C a owl:Class . :D a owl:Class .")
    write("rules/no-a.rq", "# Nothing lies under A.\n# level: error\nSELECT ?term { ?term rdfs:subClassOf :A }")
    settings = 'ontology = "o.ttl"\nrules = "rules"\n[lint]\nisolated-class = "off"\nmissing-definition = "off"\n'
    write("ontoloom.toml", settings + '[ignore]\nmissing-label = [":C"]')
    assert [(row["rule"], row["name"]) for row in cli("onto", "lint", "--json").rows] == [
        ("missing-label", ":D"),
        ("no-a", ":B"),
    ]
    write("ontoloom.toml", settings + 'missing-lable = "off"')
    assert "did you mean missing-label?" in cli("onto", "lint").stderr
    write("ontoloom.toml", "ontology = o.ttl")
    assert "ontoloom.toml: Invalid value (at line 1" in cli("onto", "lint").stderr


def test_borrowed_annotation_properties_need_no_label(cli, write):
    write("m.ttl", "dcterms:source a owl:AnnotationProperty . obo:X_1 a owl:Class ; dcterms:source <urn:x> .")
    found = cli("onto", "lint", "m.ttl", "--rule", "missing-label", "--json").rows
    assert [one["name"] for one in found] == ["obo:X_1"]
