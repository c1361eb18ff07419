"""The shipped ontology, shapes, samples and queries, and accuracy on real data."""

from xml.etree import ElementTree

import pytest

from benchmarks.accuracy import messaging as accuracy
from kg import KnowledgeGraph
from kg.domains.messaging.domain import messaging
from kg.domains.messaging.ontology import MSG, OTHER
from kg.resources import shipped
from kg.shacl import read_shapes, validate
from kg.store.formats import read_snapshot
from kg.text.measures import Counts

FILES = sorted(shipped("ontologies", "messaging").rglob("*.ttl"))
SHAPES = sorted(shipped("shapes", "messaging").glob("*.ttl"))


def test_the_ontology_and_its_samples_meet_the_shapes():
    assert validate(read_snapshot(FILES), read_shapes(read_snapshot(SHAPES))).conforms


def test_the_shapes_catch_a_fax_to_a_mailing_list():
    fax = f"""@prefix msg: <{MSG}> . <urn:fax> a msg:Fax ; msg:sender <urn:ann> ; msg:pages 1 ;
        msg:recipient [ a msg:MailingList ; msg:member <urn:ann> ] ."""
    (result,) = validate(read_snapshot(data=fax), read_shapes(read_snapshot(SHAPES)))
    assert "mailing list" in result.message


def test_every_term_that_is_used_is_defined():
    graph = read_snapshot(FILES)
    triples = graph.decode(graph.triples())
    assert {term for term in (*triples["p"], *triples["o"]) if term in MSG} <= set(triples["s"])


def test_the_papers_predicates_are_there_and_every_role_has_typed_fillers():
    ontology = messaging()
    assert ontology.verbs.keys() >= accuracy.NINE
    roles = [role for senses in ontology.verbs.values() for sense in senses for role in sense.roles.values()]
    assert all(role.filled_by for role in roles)
    assert OTHER not in {ontology.concepts[kind].type for role in roles for kind in role.filled_by}


def test_role_numbers_follow_propbank(unpack):
    frames = unpack("requirements/propbank-frames.tar.gz").rglob("*.xml")
    rolesets = {
        roleset.get("id"): {f"ARG{role.get('n')}" for role in roleset.iter("role")}
        for path in frames
        for roleset in ElementTree.parse(path).iter("roleset")
    }
    senses = [sense for senses in messaging().verbs.values() for sense in senses if sense.name in rolesets]
    assert len({sense.name for sense in senses}) == 16
    assert all(sense.roles.keys() <= rolesets[sense.name] for sense in senses)


@pytest.mark.parametrize(
    ("name", "shows"),
    [
        ("roles", "send.01"),
        ("vague-words", "large"),
        ("attachment-sizes", "large attachment"),
        ("messages", "#workshop"),
    ],
)
def test_named_queries(name, shows):
    graph = KnowledgeGraph()
    graph.load(*FILES)
    assert any(shows in row for row in graph.query(f"messaging/{name}"))


def test_the_starter_corpus_is_complete(analyse):
    analysis = analyse("\n".join(messaging().examples))
    assert [statement.text for statement in analysis.statements if statement.gaps or not statement.is_requirement] == []


@pytest.mark.usefixtures("model")
def test_core_roles_on_propbank(data):
    path = data / "requirements" / "propositions-dev.conllu.gz"
    counts = [one for half in accuracy.HALVES for one in accuracy.role_counts(path, half, messaging().verbs)[0]]
    assert sum(counts, Counts()).f1 >= 0.90


@pytest.mark.usefixtures("model")
def test_action_and_object_pairs_in_user_stories(data):
    ours, plain = accuracy.pair_counts(data / "requirements" / "user-stories.tar.gz", "first")
    assert sum(ours, Counts()).f1 >= 0.80 > sum(plain, Counts()).f1


@pytest.mark.usefixtures("model")
def test_most_gaps_in_the_email_specification_are_true(data):
    verdicts = list(accuracy.gap_verdicts(data / "requirements" / "email-specification.txt").values())
    assert len(verdicts) >= 10
    assert verdicts.count(True) >= 0.8 * len(verdicts)
