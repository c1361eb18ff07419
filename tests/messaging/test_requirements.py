"""`kg requirements` as users meet it: suggestions, other domains, shapes, outputs and refinement."""

import json
from pathlib import Path

import pyshacl
import pytest
import rdflib

from kg import KnowledgeGraph
from kg.domains.messaging import analyser, parser
from kg.domains.messaging.refine import refine
from kg.resources import shipped

PAPER = "I want to send e-mails with large attachments."
LIBRARY = """
@prefix : <http://example.org/> . @prefix msg: <https://w3id.org/ontoloom/messaging#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:Borrower rdfs:label "borrower" ; msg:semanticType "human" .
:Book rdfs:label "book" ; msg:semanticType "medium" .
:lend a msg:Sense ; msg:verb "lend" ; msg:role
  [ msg:argument msg:ARG1 ; rdfs:label "thing lent" ; msg:position msg:Object ; msg:filledBy :Book ] ,
  [ msg:argument msg:ARG2 ; rdfs:label "borrower" ; msg:preposition "to" ;
    msg:required true ; msg:filledBy :Borrower ] .
:thick a msg:VagueQuantity ; msg:word "thick" ; msg:about :Book ; msg:low 500 ; msg:high 2000 ; msg:unit "pages" .
"""

pytestmark = pytest.mark.usefixtures("model")


def test_the_papers_sentence(cli):
    outcome = cli("requirements", "-", "--json", input=PAPER)
    (row,) = outcome.rows
    (send,) = row["predicates"]
    (gap,) = send["missing"]
    assert (outcome.exit_code, send["lemma"], send["roles"]["ARG0"]) == (1, "send", "I")
    assert send["roles"]["ARG1"].startswith("e-mails")
    assert (gap["role"], gap["name"]) == ("ARG2", "recipient")
    assert "multiple recipients" in gap["suggestions"][:3]
    assert {"human", "address"} <= gap["groups"].keys()
    assert {"singular", "plural"} <= {one["number"] for group in gap["groups"].values() for one in group}
    assert [(v["text"], v["low"], v["high"], v["unit"]) for v in row["vague"]] == [("large", 10, 25, "MB")]


def test_a_fax_does_not_go_to_a_mailing_list(analyse):
    corpus = ["Users can send a fax to the mailing list.", "We must send reports to an e-mail address."]
    (gap,) = analyse("I want to send a fax.", corpus=corpus).gaps
    offered = [suggestion.text for suggestion in gap.suggestions] + list(gap.related)
    assert "fax number" in offered[0]
    assert not [text for text in offered if "mail" in text]
    (problem,) = analyse("I want to send a fax to a mailing list.").problems
    assert (problem.text, problem.severity) == ("a mailing list", "warning")


def test_the_most_similar_requirement_of_the_own_corpus_comes_first(analyse):
    corpus = [
        "Nurses must send lab results to the ward physician.",
        "Clerks must send invoices to the insurers.",
        "Clerks must send invoices to Peter.",
        "Clerks must send invoices to those.",
        "Clerks must not send invoices to the press.",
    ]
    for thing, best in (("lab results", "the ward physician"), ("invoices", "the insurers")):
        (gap,) = analyse(f"I want to send {thing}.", corpus=corpus).gaps
        assert (gap.suggestions[0].text, gap.suggestions[0].source) == (best, "corpus")
        assert not {"Peter", "those", "the press"} & {suggestion.text for suggestion in gap.suggestions}


def test_saved_requirements_teach_and_can_be_queried(cli):
    known = "Nurses must send lab results to the ward physician. I want to share files."
    assert cli("requirements", "-", "--save", "--fail-on", "never", input=known).exit_code == 0
    cli("requirements", "-", "--save", input=known)
    assert len(cli("log", "--json").rows) == 1
    (row,) = cli("requirements", "-", "--json", input="I want to send lab results.").rows
    assert row["predicates"][0]["missing"][0]["suggestions"][0] == "the ward physician"
    assert "I want to share files." in cli("query", "messaging/gaps").stdout


def test_expansion_gives_nouns_of_the_same_kind():
    graph = KnowledgeGraph()
    near = graph.expand_concept("colleagues")
    assert {"co-worker", "team", "manager"} <= {neighbour.text for neighbour in near}
    assert {neighbour.type for neighbour in near} == {"human"}
    corpus = [f"I want to share files with {whom}." for whom in ("auditors", "those", "colleagues", "anyone")]
    texts = [neighbour.text for neighbour in graph.expand_concept("colleague", corpus=corpus, limit=50)]
    assert "auditor" in texts
    assert not {"those", "anyone"} & set(texts)


def test_another_domain_is_one_turtle_file(cli):
    Path("library.ttl").write_text(LIBRARY)
    text = "Staff must lend thick books. Books may be lent to pupils."
    (row,) = cli("requirements", "-", "--ontology", "library.ttl", "--json", input=text).rows
    first, second = row["predicates"]
    assert first["missing"][0]["suggestions"] == ["a borrower", "multiple borrowers"]
    assert (second["roles"], second["missing"]) == ({"ARG1": "Books", "ARG2": "pupils"}, [])
    assert row["vague"][0]["high"] == 2000


@pytest.mark.parametrize(
    ("sound", "faulty", "cause"),
    [
        ("msg:argument msg:ARG2 ;", "", "needs one msg:argument"),
        ("msg:Object", "msg:Objcet", "A position is"),
        ("msg:low 500", 'msg:low "many"', "needs one number"),
        ('msg:verb "lend" ;', "", "needs a msg:verb"),
    ],
)
def test_a_faulty_domain_is_refused_with_its_cause(cli, sound, faulty, cause):
    Path("library.ttl").write_text(LIBRARY.replace(sound, faulty))
    outcome = cli("requirements", "-", "--ontology", "library.ttl", input=PAPER)
    assert outcome.exit_code == 2
    assert cause in outcome.stderr


def test_own_shapes_add_rules(cli):
    Path("rules.ttl").write_text("""
        @prefix msg: <https://w3id.org/ontoloom/messaging#> . @prefix sh: <http://www.w3.org/ns/shacl#> .
        [] sh:targetClass msg:Requirement ; sh:path msg:priority ; sh:minCount 1 ; sh:message "Use a modal." .""")
    assert cli("requirements", "-", input="The app deletes spam.").exit_code == 0
    outcome = cli("requirements", "-", "--shapes", "rules.ttl", input="The app deletes spam.")
    assert outcome.exit_code == 1
    assert "Use a modal." in outcome.stdout


@pytest.mark.parametrize(
    ("text", "options", "code"),
    [
        ("I want to send e-mails to my team.", (), 0),
        ("I want to send e-mails.", (), 1),
        ("I want to send e-mails.", ("--fail-on", "never"), 0),
        ("The app shall archive mail regularly.", (), 0),
        ("The app shall archive mail regularly.", ("--fail-on", "warning"), 1),
        ("", (), 0),
        (PAPER, ("absent.txt",), 2),
    ],
)
def test_exit_codes(cli, text, options, code):
    assert cli("requirements", "-", *options, input=text).exit_code == code
    assert not Path(".kg").exists()


def test_pyshacl_finds_the_same_gaps_in_the_rdf(cli):
    text = f"{PAPER} E-mails must be forwarded. Users can zip files. I want to attach."
    (row,) = cli("requirements", "-", "--json", input=text).rows
    extracted = rdflib.Graph().parse(data=cli("requirements", "-", "--format", "turtle", input=text).stdout)
    _, report, _ = pyshacl.validate(extracted, shacl_graph=str(shipped("shapes", "messaging", "completeness.ttl")))
    paths = [path.fragment for _, path in report.subject_objects(rdflib.SH.resultPath)]
    assert sorted(paths) == sorted(gap["role"] for found in row["predicates"] for gap in found["missing"])
    assert len(paths) == 5


def test_the_html_report_keeps_text_as_text(cli):
    cli("requirements", "-", "-o", "report.html", input=f"{PAPER} I want to share <script>alert(1)</script> files.")
    page = Path("report.html").read_text()
    assert "multiple recipients" in page
    assert "<script>" not in page


def test_an_input_is_never_overwritten(cli):
    Path("spec.txt").write_text(PAPER)
    assert cli("requirements", "spec.txt", "-o", "./spec.txt").exit_code == 2
    assert Path("spec.txt").read_text() == PAPER


def test_batches_do_not_change_the_result(cli, monkeypatch):
    texts = [f"{PAPER} Hello. Users can share files. " * 3, "", "I want to reply.", "Hello. " * 4]
    lines = "".join(json.dumps({"id": number, "text": text}) + "\n" for number, text in enumerate(texts))
    whole = cli("requirements", "-", "--json", input=lines).stdout
    monkeypatch.setattr(analyser, "BATCH", 4)
    assert cli("requirements", "-", "--json", input=lines).stdout == whole
    assert whole.count("\n") == 4


def test_interactive_mode_writes_the_refined_requirement(cli):
    Path("spec.txt").write_text(f"Hello.\n{PAPER}\nI want to share files.\n")
    outcome = cli("requirements", "spec.txt", "-i", "-o", "refined.txt", input="99\nmy team\n1\n")
    assert outcome.exit_code == 0
    assert "To whom" in outcome.stderr
    assert Path("refined.txt").read_text() == (
        "Hello.\nI want to send e-mails with large attachments (10 to 25 MB) to my team.\nI want to share files.\n"
    )


@pytest.mark.parametrize(
    "text",
    [
        PAPER,
        "I want to attach.",
        "E-mails must be forwarded.",
        "Ability to reply.",
        "Ability for the user to send, receive, and delete e-mail.",
        "As a user, I want to share photos, so that I feel good.",
        "The app shall notify the user.",
        "The app shall:\n- export contacts\n- forward faxes",
    ],
)
def test_taking_the_first_suggestions_completes_a_requirement(analyse, text):
    before = analyse(text)
    refined = refine(before, lambda *asked: asked[2].suggestions[0].text, lambda _, vague: vague.interval)
    after = analyse(refined)
    assert before.gaps
    assert (after.gaps, after.vague) == ([], []), refined


def test_without_the_model_the_command_says_what_to_run(cli, monkeypatch):
    monkeypatch.setattr(parser, "find_spec", lambda name: name == "spacy")
    monkeypatch.setattr(parser, "pipeline", parser.pipeline.__wrapped__)
    outcome = cli("requirements", "-", input=PAPER)
    assert outcome.exit_code == 2
    assert "-m spacy download en_core_web_sm" in outcome.stderr


def test_the_route_gives_what_the_library_gives(client, tmp_path):
    graph = KnowledgeGraph(tmp_path / "store")
    http = client(graph)
    documents = [{"id": "a", "text": f"{PAPER} Hello. Users need large buttons."}]
    assert http.post("/api/requirements", json={"documents": documents}).json() == [
        analysis.to_json() for analysis in graph.requirements(documents)
    ]
    saving = {"documents": documents, "save": True}
    assert http.post("/api/requirements", json=saving, headers={"Authorization": ""}).status_code == 401
    assert len(graph) == 0
    assert http.post("/api/requirements", json=saving).status_code == 200
    assert len(graph) > 0
    assert http.post("/api/requirements", json={"documents": [{"text": "a " * 600_000}]}).status_code == 413
    assert http.get("/api/requirements/expand", params={"word": "friends"}).json()[0]["type"] == "human"
