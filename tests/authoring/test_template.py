from datetime import date
from pathlib import Path

import pytest

from kg import InputError, KnowledgeGraph
from kg.authoring.diff import diff
from kg.store.formats import read

ROWS = [
    ["Id", "Name", "Kind", "Parent", "Part", "Text", "Source", "Made", "Notes"],
    [
        "ID",
        "LABEL",
        "TYPE",
        "SC %",
        "SC 'part of' some % SPLIT=|",
        "AL rdfs:comment@en",
        ">A rdfs:seeAlso",
        "AT :made^^xsd:date",
        "",
    ],
    [":p", "part of", "object property", "", "", "", "", "", "ask Ada"],
    [":B", "Crohn's; disease", "", "head and neck", "head and neck|:C", "=1+1", "page 4", "2024-03-25", ""],
    [":A", "head and neck", "owl:Class", "", "", "", "", "", ""],
]
EXPECTED = """:p a owl:ObjectProperty ; rdfs:label "part of" . :A a owl:Class ; rdfs:label "head and neck" .
:made a owl:AnnotationProperty .
:B a owl:Class ; rdfs:label "Crohn's; disease" ; rdfs:comment "=1+1"@en ; :made "2024-03-25"^^xsd:date ;
  rdfs:subClassOf :A, [ a owl:Restriction ; owl:onProperty :p ; owl:someValuesFrom :A ],
  [ a owl:Restriction ; owl:onProperty :p ; owl:someValuesFrom :C ] .
[] a owl:Axiom ; owl:annotatedSource :B ; owl:annotatedProperty rdfs:comment ;
  owl:annotatedTarget "=1+1"@en ; rdfs:seeAlso "page 4" ."""


def made(sheet):
    source = sheet.encode() if isinstance(sheet, str) else sheet
    return KnowledgeGraph().onto_template(source, prefixes={"": "http://example.org/o#"}).quads


def csv(rows, separator=",", end="\n"):
    return "".join(separator.join(f'"{cell}"' if separator in cell else cell for cell in row) + end for row in rows)


@pytest.mark.parametrize(
    "text",
    [
        csv(ROWS),
        csv(ROWS[1:], "\t"),
        "\ufeff"
        + csv([["Terms of March"] + [""] * 8, [""] * 9, *ROWS[:3], [""] * 9, *ROWS[3:], [""] * 9], ";", "\r\n"),
        "My terms\n\n" + csv(ROWS).replace("2024-03-25", "25/03/2024"),
    ],
)
def test_sheets_as_people_save_them_give_the_same_axioms(write, text):
    assert str(diff(made(text), read(write("o.ttl", EXPECTED)).frame())) == "no changes"


def test_a_workbook(write):
    book = pytest.importorskip("openpyxl").Workbook()
    for row in [["Terms"], [], *ROWS]:
        book.active.append(
            [date(2024, 3, 25) if cell == "2024-03-25" else cell.replace("=1+1", "two") or None for cell in row]
        )
    book.save("terms.xlsx")
    assert not diff(made(Path("terms.xlsx")), read(write("o.ttl", EXPECTED.replace("=1+1", "two"))).frame())


@pytest.mark.parametrize(
    "expression",
    [
        ":A and (:p some (:B or (not :C)))",
        ":p only {:i, :j}",
        "(inverse :p) min 2 :A",
        ":p exactly 1",
        ":p Self",
        ":p value :i",
        ':d value "x"@en',
        ":d some (xsd:integer[< 9, >= 5])",
    ],
)
def test_manchester_syntax_reads_what_diff_writes(write, expression):
    quads = made(csv([["ID", "SC %"], [":X", expression]], ";"))
    prefixes = KnowledgeGraph().prefixes.__class__([("", "http://example.org/o#", "")])
    assert expression in [change.new for change in diff(quads.clear(), quads, prefixes)]


def test_properties_individuals_and_definitions(write):
    sheet = """\
ID,LABEL,TYPE,DOMAIN,RANGE,CHARACTERISTIC SPLIT=|,IP %,CLASS_TYPE,C %,C knows some %,I knows,I age^^xsd:integer
:k,knows,object property,:A,:A,Symmetric|owl:TransitiveProperty,:l,,,,,
:a,age,data property,,xsd:integer,functional,,,,,,
:F,friend,class,,,,,equivalent,:A,:A,,
:i,Ada,friend,,,,,,,,Ada,36"""
    expected = """:k a owl:ObjectProperty, owl:SymmetricProperty, owl:TransitiveProperty ; rdfs:label "knows" ;
        rdfs:domain :A ; rdfs:range :A ; owl:inverseOf :l .
    :a a owl:DatatypeProperty, owl:FunctionalProperty ; rdfs:label "age" ; rdfs:range xsd:integer .
    :F a owl:Class ; rdfs:label "friend" ; owl:equivalentClass [ a owl:Class ;
        owl:intersectionOf (:A [ a owl:Restriction ; owl:onProperty :k ; owl:someValuesFrom :A ]) ] .
    :i a owl:NamedIndividual, :F ; rdfs:label "Ada" ; :k :i ; :a 36 ."""
    assert str(diff(made(sheet), read(write("o.ttl", expected)).frame())) == "no changes"


def test_plain_headers(write):
    expected = ':A a owl:Class ; rdfs:label "a" . :B a owl:Class ; rdfs:label "b" ; rdfs:subClassOf :A .'
    assert not diff(made("ID;Label;Parent;Owner\n:A;a;;Ada\n:B;b;A;"), read(write("o.ttl", expected)).frame())


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        (
            "ID,LABEL,SC %\n:A,kidney,\n\n:B,b,kidny",
            "row 4, column 'SC %': no term is labelled 'kidny'; did you mean 'kidney'?",
        ),
        ("ID,LABEL,SC %\n:A,a,\n:B,a,\n:C,c,a", "'a' is the label of :A and :B"),
        ("ID,LABEL\n:A,a\n:A,b", "row 3, column 'ID': :A is already 'a', in row 2"),
        ("ID,LABEL,SC %\nzz:A,a,", "row 2, column 'ID': the prefix zz: is not known"),
        ("ID,SC %\n:A,(:B and :C", "expected ), but found the end"),
        ("ID,LABEL,SX %\n:A,a,b", "column 'SX %': this is no template"),
        ("ID,AT :n^^xsd:integer\n:A,many", "'many' is not a valid xsd:integer"),
        ("ID,DOMAIN\n:A,:B", "does not apply to the row's class"),
        ("a,b\n1,2", "no row of templates"),
    ],
)
def test_errors_name_the_cell(sheet, message):
    with pytest.raises(InputError) as error:
        made(sheet)
    assert message in str(error.value)


def test_nothing_is_overwritten_by_mistake(cli, write):
    own = write("o.ttl", "<http://example.org/o> a owl:Ontology .")
    before = own.read_text()
    write("t.csv", "ID,LABEL\nobo:X_1,a")
    assert cli("onto", "template", "t.csv", "-o", "o.ttl").exit_code == 2
    assert own.read_text() == before
    assert cli("onto", "template", "t.csv", "-o", "t.ttl").exit_code == 0
    write("t.csv", "ID,LABEL,SC %\nobo:X_1,b,nothing")
    assert cli("onto", "template", "t.csv", "-o", "t.ttl").exit_code == 2
    assert '"a"' in Path("t.ttl").read_text()


@pytest.mark.parametrize(
    "kept",
    [
        "<urn:S> sh:targetClass :A .",
        '<http://example.org/o> a owl:Ontology ; dcterms:title "Mine" . obo:X_1 rdfs:label "a" .',
    ],
)
def test_work_done_by_hand_is_replaced_only_by_force(cli, write, kept):
    before = write("mine.ttl", kept).read_text()
    write("t.csv", "ID,LABEL\nobo:X_1,a")
    command = ("onto", "template", "t.csv", "-o", "mine.ttl", "--ontology-iri", "http://example.org/o")
    assert "--force" in cli(*command).stderr
    assert Path("mine.ttl").read_text() == before
    assert cli(*command, "--force").exit_code == 0


@pytest.mark.parametrize("out", ["t.ttl", "t.owl", "t.obo", "t.ofn", "t.jsonld"])
@pytest.mark.parametrize("header", [(), ("--ontology-iri", "http://example.org/o")])
def test_the_output_is_formatted_and_can_be_made_again(cli, write, out, header):
    for label in "ab":
        write("t.csv", f"ID,LABEL,>A rdfs:comment,SC %\nobo:X_2,{label},why,c\nobo:X_1,c,,")
        result = cli("onto", "template", "t.csv", "-o", out, *header)
        assert result.exit_code == 0, result
    assert cli("onto", "format", "--check", out).exit_code == 0


def test_older_spellings_of_templates():
    old, new = (made(f"ID,{row}\nobo:X_1,obo:X_2,why") for row in ("CI,>C rdfs:comment", "SC %,>A rdfs:comment"))
    assert old.height == 7
    assert not diff(old, new)
