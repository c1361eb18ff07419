import polars as pl
import pyoxigraph as ox
import pytest

from kg import KnowledgeGraph
from kg.authoring.diff import diff
from kg.authoring.formatting import formatted_text
from kg.resources import DOMAINS
from kg.store.formats import Source, read
from kg.store.terms import OWL, RDFS

NAMES = """bfo bspo caro cob cvdo disdriv duo geno htn iao ico ido ma maxo mf mpath obcs obib ogms omo oostt pato ro
stato symp trans uo"""


def canonical(quads):
    lines = quads.select(pl.concat_str("s", "p", "o", pl.lit(".\n"), separator=" ").str.join("")).item()
    dataset = ox.Dataset(ox.parse(lines, ox.RdfFormat.N_TRIPLES))
    dataset.canonicalize(ox.CanonicalizationAlgorithm.UNSTABLE)
    return dataset


@pytest.mark.parametrize("name", NAMES.split())
def test_format_and_diff(unpack, name):
    (path,) = unpack("ontologies/obo-27.tar.gz").rglob(f"{name}.owl")
    skip_bad = name == "htn"
    quads = read(path, skip_bad=skip_bad).frame()
    once = Source(path.name, formatted_text(Source(str(path), path), skip_bad=skip_bad).encode())
    assert formatted_text(once, skip_bad=skip_bad).encode() == once.content
    assert canonical(read(once, skip_bad=skip_bad).frame()) == canonical(quads)

    renamed = pl.when(pl.col("s", "o").str.starts_with("_:")).then("_:" + pl.col("s", "o").hash().cast(pl.String))
    copy = quads.with_columns(renamed.otherwise(pl.col("s", "o")).name.keep()).sample(fraction=1, shuffle=True, seed=1)
    assert len(diff(quads, copy)) == 0

    stated = copy.filter(pl.col("s").str.starts_with("<"), p=RDFS.subClassOf)["o"].implode()
    annotated = copy.filter(pl.col("o").str.starts_with("_:"), p=OWL.annotatedTarget)["o"].implode()
    restrictions = copy.filter(pl.col("s").is_in(stated), ~pl.col("s").is_in(annotated), p=OWL.someValuesFrom)
    restrictions = restrictions.filter(pl.col("o").str.starts_with("<"))
    if restrictions.height:
        chosen = (pl.col("s") == restrictions["s"][0]) & (pl.col("p") == OWL.someValuesFrom)
        edited = copy.with_columns(o=pl.when(chosen).then(pl.lit("<urn:other>")).otherwise("o"))
        (change,) = diff(quads, edited)
        assert (change.change, change.aspect) == ("changed", "subclass of")
        assert "some <urn:other>" in change.new


@pytest.mark.parametrize("domain", DOMAINS)
def test_shipped_ontologies_pass_their_tests(domain):
    verdict = KnowledgeGraph().onto_test(domain)
    assert verdict.ok, str(verdict)
    assert [outcome.kind for outcome in verdict][:8] == ["lint", "consistency", "shapes", *["question"] * 5]
