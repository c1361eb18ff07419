"""Accuracy of keyword search and themes: python -m benchmarks.accuracy.explore [tuning]"""

import csv
import sys
import tomllib
from collections.abc import Iterable
from pathlib import Path
from statistics import mean
from typing import Any

import networkx as nx
import pyoxigraph as ox

from benchmarks import data
from kg import KnowledgeGraph
from kg.explore.regions import RESOLUTION
from kg.store.terms import Namespace
from kg.text.measures import Counts, ndcg

SWRC = Namespace("http://swrc.ontoware.org/ontology#")
GRAPHS = {"aifb": "aifb.n3.gz", "music": "music.ttl.gz", "npg": "npg.nt.gz"}
QUERIES = tomllib.loads(Path(__file__).with_name("explore_queries.toml").read_text(encoding="utf-8"))


def loaded(name: str) -> KnowledgeGraph:
    graph = KnowledgeGraph(history=False)
    graph.load(data.REAL / "graphs" / GRAPHS[name], base="http://example.org/")
    return graph


def ranking_score(results: Iterable[set[str]], right: set[str]) -> float:
    """NDCG@10, where a result counts if it holds a right resource that no earlier result was credited with."""
    credited: list[str] = []
    for held in results:
        credited.append(min((held & right) - set(credited), default=""))
    return ndcg(credited, dict.fromkeys(right, 1.0))


def search_scores(name: str, queries: list[dict[str, str]]) -> list[dict[str, Any]]:
    """Each query's score by whole answers, by their focus alone, and by plain BM25 on labels."""
    graph, oracle = loaded(name), ox.Store()
    oracle.bulk_load(graph.export(format="nt"), ox.RdfFormat.N_TRIPLES)
    atlas, scores = graph.atlas(), []
    for query in queries:
        solutions: Any = oracle.query(f"{QUERIES['prefixes'][name]} SELECT ?answer {{ {query['where']} }}")
        right = {str(solution[0]) for solution in solutions}
        answers = graph.search(query["words"])
        plain = atlas.snapshot.terms.decode(atlas.index.search(query["words"])["resource"])
        results = {
            "answers": [{term for triple in answer.triples for term in triple} for answer in answers],
            "focus": [{answer.focus.term} for answer in answers],
            "labels": [{term} for term in plain],
        }
        scores.append(query | {measure: ranking_score(found, right) for measure, found in results.items()})
    return scores


def groups_and_graph() -> tuple[list[set[str]], KnowledgeGraph]:
    """AIFB's research groups, and its graph without the triples that state them."""
    groups: dict[str, set[str]] = {}
    with next(data.unpack("graphs/aifb-groups.tar.gz").rglob("completeDataset.tsv")).open() as table:
        for row in csv.DictReader(table, delimiter="\t"):
            groups.setdefault(row["label_affiliation"], set()).add(row["person"])
    graph = loaded("aifb")
    snapshot = graph.snapshot()
    research_groups = snapshot.match(o=SWRC.ResearchGroup)["s"]
    with graph.transaction() as change:
        change.remove(snapshot.decode(snapshot.match(p=snapshot.terms.ids([SWRC.affiliation, SWRC.employs]))))
        change.remove(snapshot.decode(snapshot.match(research_groups, snapshot.terms.ids([SWRC.member, SWRC.head]))))
    return list(groups.values()), graph


def group_f1(groups: list[set[str]], themes: Iterable[Iterable[str]]) -> float:
    """Each group's best F1 with the people of any theme, weighted by the group's size."""
    people = set().union(*groups)
    found = [people.intersection(theme) for theme in themes]
    best = (len(group) * max((Counts.of(group, theme).f1 for theme in found if theme), default=0) for group in groups)
    return sum(best) / len(people)


def report_themes() -> None:
    groups, graph = groups_and_graph()
    settings: dict[str, dict[str, Any]] = {
        "default": {},
        "--resolution 1": {"resolution": 1},
        "--same-value swrc:fax": {"same_value": SWRC.fax},
        "--same-value swrc:worksAtProject": {"same_value": SWRC.worksAtProject},
        "--together swrc:carriedOutBy": {"together": SWRC.carriedOutBy},
        "--method mcode": {"method": "mcode"},
        "--method mcode --same-value swrc:worksAtProject": {"method": "mcode", "same_value": SWRC.worksAtProject},
    }
    for name, setting in settings.items():
        themes = graph.themes(**setting)
        score = group_f1(groups, (theme.members for theme in themes))
        print(f"{name}: F1 {score:.3f}, {themes.total} themes, modularity {themes.modularity}, {themes.assigned:.0%}")
    atlas = graph.atlas()
    iris = [term[1:-1] for term in atlas.snapshot.terms.all]
    network = nx.Graph((iris[a], iris[b]) for a, b in zip(*atlas.links.matrix.nonzero(), strict=True))
    for resolution in (1, RESOLUTION):
        runs = (nx.community.louvain_communities(network, resolution=resolution, seed=seed) for seed in range(10))
        print(f"networkx Louvain at {resolution}, mean of 10 seeds: F1 {mean(group_f1(groups, r) for r in runs):.3f}")


def report_search(halves: list[str]) -> None:
    asked = [query for query in QUERIES["query"] if query["half"] in halves]
    scores = [row for name in GRAPHS for row in search_scores(name, [q for q in asked if q["graph"] == name])]
    parts = {row["words"]: [row] for row in scores} | {"all": scores}
    parts |= {part: [row for row in scores if part in (row["graph"], row["half"])] for part in (*GRAPHS, *halves)}
    print("NDCG@10 of answers, of their focus alone, and of plain label search")
    for name, rows in parts.items():
        print(*(f"{mean(row[measure] for row in rows):.3f}" for measure in ("answers", "focus", "labels")), name)


if __name__ == "__main__":
    report_search(sys.argv[1:] or ["tuning", "held-out"])
    report_themes()
