"""Exact literals, recursion, patterns and ill-formed shapes."""

import itertools

import polars as pl
import pytest

from kg.errors import InputError, LimitError, TooLargeError
from kg.shacl import ShapeError, patterns, recursion, validate
from kg.shacl.patterns import Pattern
from kg.store.formats import read_snapshot
from tests.shacl.generators import HEADER, Generator, ours


def check(text, **options):
    return validate(read_snapshot(data=HEADER + text, format="ttl"), **options)


def failing(report):
    return sorted({result.focus.removeprefix("<http://example.org/").rstrip(">") for result in report})


def test_sh_in_compares_terms_and_not_values():
    report = check("""
        :S sh:targetSubjectsOf :amps ; sh:property [ sh:path :amps ; sh:in ( "2"^^xsd:float "16"^^xsd:float ) ] .
        :exact :amps "2"^^xsd:float . :padded :amps "2.0"^^xsd:float .""")
    assert failing(report) == ["padded"]


def chain(length):
    return "".join(f":n{number} :next :n{number + 1} ; :name 'x' .\n" for number in range(length))


LINKED = ":S sh:property [ sh:path :next ; sh:node :S ], [ sh:path :name ; sh:minCount 1 ] ."


@pytest.mark.parametrize(("target", "count"), [("sh:targetNode :n0", 1), ("sh:targetSubjectsOf :next", 10_000)])
def test_a_chain_of_ten_thousand_links_under_a_recursive_shape(target, count):
    text = f"{LINKED} :S {target} . {chain(10_000)}"
    assert check(text + ":n10000 :name 'last' .").conforms
    report = check(text)
    assert len(report) == count
    assert "↳" in report.render()


def test_a_long_chain_under_a_property_shape_that_nests_itself():
    report = check(f":P sh:targetNode :n0 ; sh:path :next ; sh:minCount 1 ; sh:property :P . {chain(10_000)}")
    assert failing(report) == ["n10000"]


def test_a_cycle_conforms_unless_one_of_its_nodes_fails():
    ring = f"{LINKED} :S sh:targetSubjectsOf :next . {chain(3)} :n3 :next :n0 ."
    assert check(ring + ":n3 :name 'x' .").conforms
    assert failing(check(ring)) == ["n0", "n1", "n2", "n3"]


def test_recursion_through_negation_has_its_one_answer_on_data_without_cycles():
    report = check(f":S sh:targetSubjectsOf :next ; sh:property [ sh:path :next ; sh:not :S ] . {chain(40)}")
    assert failing(report) == sorted(f"n{number}" for number in range(1, 40, 2))


@pytest.mark.parametrize("seed", range(12))
def test_recursion_on_data_without_cycles_equals_the_shapes_unrolled(seed, monkeypatch):
    generator = Generator(seed)
    links = [f":n{a} :p :n{b} ." for a, b in itertools.combinations(range(6), 2) if generator.random() < 0.4]
    data = "".join(links + [f":n{number} a :A ." for number in range(6) if generator.random() < 0.7])
    forms = ["sh:node {0}", "sh:not {1}", "sh:or ( {0} [ sh:class :A ] )", "sh:xone ( {0} {1} )"]
    forms += [
        "sh:qualifiedValueShape {0} ; sh:qualifiedMinCount 1",
        "sh:qualifiedValueShape {1} ; sh:qualifiedMaxCount 1",
    ]
    first, second = generator.choices(forms, k=2)

    def level(here, below):
        nested = f":S{below}", f":T{below}"
        return f""":S{here} sh:property [ sh:path :p ; {first.format(*nested)} ] .
            :T{here} sh:class :A ; sh:property [ sh:path :p ; {second.format(*nested)} ] ."""

    targets = ":S0 sh:targetSubjectsOf :p . :T0 sh:targetSubjectsOf :p ."
    expected = ours(check(data + targets + "".join(level(number, number + 1) for number in range(7))))
    for rounds in (1, 16):
        monkeypatch.setattr(recursion, "ROUNDS", rounds)
        found = ours(check(data + targets + level(0, 0)))
        assert sorted(key[:2] + key[4:] for key in map(repr_all, found.elements())) == sorted(
            key[:2] + key[4:] for key in map(repr_all, expected.elements())
        )


def repr_all(result):
    return tuple(map(str, result))


@pytest.mark.parametrize(
    ("pattern", "flags", "good", "bad"),
    [
        ("^[a-z-[aeiou]]+$", "", "xyz", "xaz"),
        (r"^\i\c*$", "", "é-1", "1a"),
        (r"^\p{IsBasicLatin}+$", "", "abc", "añ"),
        (r"^(a|b)\1$", "", "aa", "aa\n"),
        ("^(?!x)", "i", "a", "X"),
        ("a b [ ]", "x", "ab ", "a b "),
        ("a.c*", "q", "a.c*", "abc"),
        ("^a.b$", "", "a-b", "a\rb"),
        ("^a.b$", "s", "a\nb", "ab"),
        ("^b$", "m", "a\nb", "ab"),
        (r"^[[&&\]]\<$", "", "&<", "a<"),
        (r"^\d{2}-[0-9]\/[+-]$", "", "12-3/-", "12-a/+"),
    ],
)
def test_xpath_regular_expressions(pattern, flags, good, bad):
    assert Pattern(pattern, flags).matches(pl.Series([good, bad])).to_list() == [True, False]


def test_a_pathological_pattern_answers_or_is_stopped(monkeypatch):
    text = ':S sh:targetObjectsOf :p ; sh:pattern "%s" . :a :p "' + "a" * 5000 + '!" .'
    assert len(check(text % "^(a+)+$")) == 1
    monkeypatch.setattr(patterns, "SECONDS", 0.05)
    with pytest.raises(LimitError, match="backtracks"):
        check(text % r"^(a|aa)+\\1$")
    with pytest.raises(ShapeError, match="repeats"):
        check(text % "((a{1000}){1000}){1000}")


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ("sh:property [ sh:minCount 1 ]", "needs a sh:path"),
        ("sh:property :Missing", "not defined"),
        ("sh:minCount 1", "belongs in a property shape"),
        ('sh:property [ sh:path :p ; sh:minCount "1" ]', "must be an integer"),
        ("sh:property [ sh:path :p ; sh:maxCount 1, 2 ]", "only one"),
        ("sh:property [ sh:path 'p' ; sh:maxCount 1 ]", "sh:path"),
        ("sh:path _:loop . _:loop sh:inversePath _:loop", "contains itself"),
        ("sh:in :a", "well-formed list"),
        ("sh:or _:l . _:l rdf:first :A ; rdf:rest _:l", "well-formed list"),
        ("sh:class 'Person'", "must be an IRI"),
        ("sh:nodeKind sh:Iri", "sh:IRI"),
        ("sh:pattern '('", "not a regular expression"),
        ("sh:pattern 'a' ; sh:flags 'g'", "sh:flags"),
        ("sh:closed 'true'", "true or false"),
        ("sh:js [ ]", "JavaScript"),
        ("sh:sparql [ sh:select 'SELECT $this { $this no:p 1 }' ]", "prefix no:"),
        ("sh:sparql [ sh:select 'SELECT $this { FILTER(<urn:f>($this)) }' ]", "<urn:f>"),
        ("sh:target [ a :Unknown ]", "sh:select"),
    ],
)
def test_an_ill_formed_shape_is_named_or_skipped(body, complaint):
    text = f":Bad sh:targetNode :a ; {body} . :Good sh:targetNode :a ; sh:class :C ."
    with pytest.raises(ShapeError, match=r"Bad|Missing") as caught:
        check(text)
    assert complaint in str(caught.value)
    report = check(text, skip_bad=True)
    assert [result.shape for result in report] == ["<http://example.org/Good>"]
    assert complaint in report.skipped[0].reason


def test_skipping_a_shape_under_negation_invents_no_violation():
    report = check(":S sh:targetNode :a ; sh:not [ sh:node :Bad ] . :Bad sh:class 1 .", skip_bad=True)
    assert report.conforms
    assert len(report.skipped) == 2


def test_what_has_no_effect_is_called_out():
    text = check("""
        :S sh:targetClass :Persn ; sh:node :Nowhere ; sh:property [ sh:path :p ; sh:minCont 1 ] .
        :T a sh:NodeShape ; sh:targetclass :Person ; sh:class :C . :a a :Person .
        :Off sh:targetClass :Person ; sh:class :C ; sh:deactivated true . :Bare sh:targetClass :Person .""").render()
    assert "switches shapes off; used in <http://example.org/Off>" in text
    assert "without a constraint; used in <http://example.org/Bare>" in text
    for expected in ("did you mean sh:minCount", "did you mean sh:targetClass", "Nowhere> is not defined"):
        assert expected in text
    assert "checked no nodes: there are no instances of <http://example.org/Persn>" in text
    assert "checked no nodes: it has no target" in text


def test_an_entailment_is_never_ignored():
    with pytest.raises(InputError, match="--inferred"):
        check(":g sh:entailment <http://www.w3.org/ns/entailment/RDFS> . :S sh:targetNode :a ; sh:class :C .")


def test_nesting_past_the_limit_is_refused():
    def nested(depth):
        return ":S0 sh:targetNode :a ." + "".join(f":S{n} sh:node :S{n + 1} ." for n in range(depth))

    assert len(check(nested(99) + ":S99 sh:class :C .")) == 1
    with pytest.raises(TooLargeError):
        check(nested(2000))


def test_routes_through_nested_property_shapes_are_counted_and_not_walked():
    shapes = ":P0 sh:targetNode :a ." + "".join(f":P{n} sh:path :p ; sh:property :P{n + 1} ." for n in range(70))
    text = f"{shapes} :P70 sh:path :p . :a :p :a, :b . :b :p :a, :b ."
    assert check(text + ":P70 sh:minCount 2 .").conforms
    assert len(check(text + ":P3 sh:minCount 3 .")) == 8
    with pytest.raises(TooLargeError):
        check(text + ":P70 sh:minCount 3 .")
