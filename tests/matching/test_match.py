import csv
import random
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest

from kg import InputError, KnowledgeGraph
from kg.link.matching.deciding import assigned
from kg.link.matching.pairs import read_pairs

SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstv" for vowel in "aeiou"]


def catalogues(seed, size=150):
    """Two lists of books with no property, label or IRI in common. A third of each has no partner."""
    rng = random.Random(seed)

    def word():
        return "".join(rng.choices(SYLLABLES, k=3))

    left, right = [], []
    for number in range(size):
        title, author, year = [word() for _ in range(4)], word(), rng.randrange(1990, 2000)
        if number % 4 != 0:
            left.append(
                f'<urn:l:{number:03}> <urn:l:heading> "{" ".join(title)}" ; <urn:l:by> "{author}" ; <urn:l:in> {year} .'
            )
        title[rng.randrange(4)] = word()
        if number % 4 != 1:
            right.append(
                f'<urn:r:{number + 500}> <urn:r:a> "{" ".join(title).upper()}" ;'
                f' <urn:r:b> "Dr {author}" ; <urn:r:c> "{year}" .'
            )
    gold = {(f"urn:l:{number:03}", f"urn:r:{number + 500}") for number in range(size) if number % 4 > 1}
    return "\n".join(left), "\n".join(right), gold


@pytest.fixture
def files(cli):
    left, right, gold = catalogues(0)
    Path("l.ttl").write_text(left)
    Path("r.ttl").write_text(right)
    return gold


def pairs(matches):
    return {(one.left, one.right) for one in matches}


@pytest.mark.parametrize("seed", range(1, 4))
def test_records_match_without_labels_or_a_shared_schema(graph, seed):
    left, right, gold = catalogues(seed)
    found = KnowledgeGraph().match(graph(left), graph(right))
    assert pairs(found) == gold
    assert found.compared < found.resources[0] * found.resources[1] / 5
    assert {(b, a) for a, b in pairs(KnowledgeGraph().match(graph(right), graph(left)))} == gold


@pytest.mark.parametrize("seed", range(30))
def test_the_assignment_is_the_best_one(seed):
    odds = np.random.default_rng(seed).normal(size=(4, 4)).round(2)
    left, right = np.indices(odds.shape).reshape(2, -1)
    taken = assigned(left, right, odds.ravel(), 0)
    best = max(sum(max(odds[row, column], 0) for row, column in enumerate(order)) for order in permutations(range(4)))
    assert len(set(left[taken])) == len(set(right[taken])) == taken.sum()
    assert odds.ravel()[taken].sum() == pytest.approx(best)


def test_neighbours_tell_namesakes_apart(graph):
    def places(prefix, first, second):
        return graph(f"""
            <urn:{prefix}:101> rdfs:label "Springfield" ; <urn:{prefix}:in> <urn:{prefix}:{first}> .
            <urn:{prefix}:102> rdfs:label "Springfield" ; <urn:{prefix}:in> <urn:{prefix}:{second}> .
            <urn:{prefix}:201> rdfs:label "Illinois" . <urn:{prefix}:202> rdfs:label "Oregon" .""")

    found = pairs(KnowledgeGraph().match(places("a", 201, 202), places("b", 202, 201)))
    assert {("urn:a:101", "urn:b:102"), ("urn:a:102", "urn:b:101")} < found


def test_classes_match_classes_and_one_iri_is_not_reported(graph):
    left = graph(":ProgramCommittee a owl:Class . :hasAuthor a owl:ObjectProperty . :Shared a owl:Class .")
    right = graph(
        """<urn:b#Program_committees> a owl:Class . <urn:b#Author> a owl:Class . <urn:b#author> a owl:ObjectProperty .
        :Shared a owl:Class ."""
    )
    found = KnowledgeGraph().match(left, right)
    assert sorted(one.right for one in found) == ["urn:b#Program_committees", "urn:b#author"]
    assert "skos:exactMatch" in found.to_turtle()


def test_outputs_hold_the_same_pairs(cli, files):
    assert {(row["left"], row["right"]) for row in cli("match", "l.ttl", "r.ttl", "--json").rows} == files
    links = KnowledgeGraph()
    links.load(data=cli("match", "l.ttl", "r.ttl", "--format", "turtle").stdout)
    assert {tuple(row) for row in links.query("SELECT ?a ?b { ?a owl:sameAs ?b }")} == files
    assert not Path(".kg").exists()


def test_a_label_stays_text_in_sssom(graph):
    found = KnowledgeGraph().match(*(graph(f'<urn:{n}:1> rdfs:label "=SUM(A1)\\tx" .') for n in "ab"))
    (row,) = csv.DictReader([line for line in found.to_sssom().splitlines() if line[0] != "#"], delimiter="\t")
    assert (row["subject_id"], row["predicate_id"], row["subject_label"]) == ("ns1:1", "owl:sameAs", "'=SUM(A1)\tx")


@pytest.mark.parametrize("layout", ["plain", "spreadsheet", "sssom"])
def test_training_on_labelled_pairs(cli, files, layout):
    known = sorted(files)[:40]
    refused = sorted(files)[-1]
    text = {
        "plain": "".join(f"{a}\t{b}\n" for a, b in known),
        "spreadsheet": "\ufeffChecked pairs;;\r\nours;theirs;same?\r\n\r\n"
        + "".join(f"{b};{a};Yes\r\n" for a, b in known)
        + f"{refused[0]};{refused[1]};NO\r\n",
        "sssom": cli("match", "l.ttl", "r.ttl", "--format", "sssom").stdout,
    }[layout]
    Path("pairs.csv").write_text(text)
    rows = cli("match", "l.ttl", "r.ttl", "--train", "pairs.csv", "--json").rows
    assert {(row["left"], row["right"]) for row in rows} == files - ({refused} if layout == "spreadsheet" else set())


def test_one_pair(cli, files):
    def ask(*pair):
        return cli("match", "l.ttl", "r.ttl", "--pair", *pair)

    assert (ask("urn:l:002", "urn:r:502").exit_code, ask("urn:l:002", "urn:r:503").exit_code) == (0, 1)
    unknown = ask("urn:l:002", "urn:r:9")
    assert (unknown.exit_code, "right graph says nothing about <urn:r:9>" in unknown.stderr) == (2, True)


def test_graphs_of_a_store_over_http(cli, client, files):
    cli("load", "l.ttl", "--graph", "urn:left")
    cli("load", "r.ttl", "--graph", "urn:right")
    cli("prefix", "u", "urn:")
    assert cli("match", "l.ttl", "u:right").exit_code == 0
    assert len(cli("match", "urn:left", "urn:right", "--json").rows) == len(files)
    http = client(KnowledgeGraph(".kg"))
    assert len(http.post("/api/match", json={"left": "urn:left", "right": "urn:right"}).json()) == len(files)
    assert http.post("/api/match", json={"left": "l.ttl", "right": "r.ttl"}).status_code == 400


def test_graphs_with_nothing_to_match(graph):
    assert not KnowledgeGraph().match(graph("<urn:a:1> <urn:p> <urn:a:2> ."), graph('<urn:b:1> rdfs:label "x" .'))
    with pytest.raises(InputError, match="right graph describes no"):
        KnowledgeGraph().match(graph(":a :b :c ."), graph("[] :b :c ."))


@pytest.mark.parametrize("text", ["urn:l:002\nurn:l:003\n", "urn:l:002,urn:r:502,0.93\n"])
def test_a_sheet_that_holds_no_pairs_is_an_error(cli, files, text):
    Path("pairs.csv").write_text(text)
    outcome = cli("match", "l.ttl", "r.ttl", "--train", "pairs.csv")
    assert (outcome.exit_code, "pairs.csv, row 1: expected two IRIs" in outcome.stderr) == (2, True)


def test_short_names_that_differ_in_one_word_are_no_match(graph):
    def named(prefix, *names):
        return graph(" ".join(f'<urn:{prefix}:{100 + n}> rdfs:label "{name}" .' for n, name in enumerate(names)))

    left = named("a", "Wei Chen", "Ana Garcia", "type 1 diabetes", "left kidney")
    right = named("b", "Chen, Wei", "Pedro Garcia", "type 2 diabetes", "right kidney")
    assert pairs(KnowledgeGraph().match(left, right)) == {("urn:a:100", "urn:b:100")}


@pytest.mark.parametrize(
    "text",
    [
        "same,left,right\nno,urn:a:1,urn:b:1\n",
        "#curie_map:\r#  a: urn:a:\rSubject ID\tPredicate ID\tObject ID\tPredicate Modifier\r"
        "a:1\towl:sameAs\t<urn:b:1>\tNot\r",
    ],
)
def test_pairs_in_other_layouts(tmp_path, text):
    (tmp_path / "pairs.tsv").write_text(text)
    assert read_pairs(tmp_path / "pairs.tsv", KnowledgeGraph().prefixes) == {("<urn:a:1>", "<urn:b:1>"): False}
