"""A module of given terms: with their ancestors, or with every axiom that bears on them."""

import re
from collections.abc import Sequence
from typing import Literal

import polars as pl

from kg.authoring.library.contents import TERM
from kg.authoring.library.shelf import Shelf
from kg.authoring.reuse.hierarchy import Hierarchy, climb, homes_of
from kg.authoring.reuse.locality import is_logical, locality_module, signature
from kg.authoring.reuse.module import Annotations, Module, assemble, described
from kg.authoring.reuse.review import term_keys
from kg.errors import InputError, NotFoundError
from kg.explore.names import Kind
from kg.store.formats.owl.axioms import ontology_of
from kg.store.formats.owl.mapping import Mapper
from kg.store.formats.owl.structure import Node
from kg.store.prefixes import Prefixes
from kg.store.terms import OWL, RDF, Term

type Method = Literal["ancestors", "bottom", "top", "star"]
_MOST_SHOWN = 10


def extract(
    library: Shelf,
    names: Sequence[str],
    named: Sequence[str],
    *,
    method: Method,
    intermediates: bool,
    annotations: Annotations,
    iri: str,
    prefixes: Prefixes,
) -> Module:
    """`names` are IRIs, labels or exact synonyms.

    Without `named` sources, each term comes from its owner, or else from a copy.
    """
    if method not in ("ancestors", "bottom", "top", "star"):
        raise InputError(f"the method is ancestors, bottom, top or star, not {method!r}")
    if not intermediates and method != "ancestors":
        raise InputError("only the method ancestors can leave out the classes between the terms")
    sources = list(dict.fromkeys(map(library.find, named)))
    shelf = library.only(_with_imports(library, sources)) if sources else library
    seeds = _seeds(shelf, names, prefixes, any_entity=method != "ancestors")
    sources = _with_imports(library, sources or _holders(shelf, seeds))
    if method == "ancestors":
        hierarchy = climb(shelf, seeds, sources, merge=False)
        hierarchy = hierarchy if intermediates else hierarchy.between(set(seeds))
        quads = described(shelf, hierarchy, annotations)
    else:
        logic, used = _local_axioms(shelf, sources, seeds, method)
        homes = homes_of(shelf, sources).filter(shelf.among("s", used))
        hierarchy = Hierarchy(dict(homes.select("s", "g").rows()))
        quads = pl.concat([logic, described(shelf, hierarchy, annotations)])
    return assemble(shelf, quads, hierarchy.homes, sources, iri, prefixes)


def _with_imports(library: Shelf, sources: Sequence[int]) -> list[int]:
    imports = library.spelt(library.stated(OWL.imports), "o").sort("term").select("g", "term").rows()
    found = list(sources)
    for id in found:
        targets = (library.lookup(term) for importer, term in imports if importer == id)
        found += [target for target in dict.fromkeys(targets) if target is not None and target not in found]
    return found


def _holders(shelf: Shelf, seeds: list[int]) -> list[int]:
    """For each term the largest ontology that owns it, or else has it; those with the most terms first."""
    found = shelf.quads.filter(pl.col("s").is_in(seeds)).select(TERM).unique()
    found = found.join(shelf.own.with_columns(foreign=False), on=TERM, how="left").fill_null(True)
    found = found.with_columns(size=pl.col("g").replace_strict(dict(shelf.snapshot.graphs())))
    best = found.sort("foreign", "size", "g", descending=[False, True, False]).unique("s", keep="first")
    return best.group_by("g").len().sort("len", "g", descending=[True, False])["g"].to_list()


def _seeds(shelf: Shelf, names: Sequence[str], prefixes: Prefixes, *, any_entity: bool) -> list[int]:
    """The ids of the terms. Every name that is unknown, obsolete or ambiguous is reported at once."""
    live = set(shelf.live["s"]) - set(shelf.retired)
    obsolete = set(shelf.obsolete["s"]) - live
    known = set(shelf.stated(RDF.type)["s"]) - obsolete | live if any_entity else live
    is_iri = {name: bool(re.fullmatch(r"<[^<>\s]+>|[A-Za-z][\w.-]*:\S+", name)) for name in names}
    keys = dict(zip(names, term_keys(names), strict=True))
    labelled: dict[str, list[int]] = {}
    if not all(is_iri.values()):
        labels = shelf.keys.filter(pl.col("kind") != Kind.RELATED.value, pl.col("key").is_in(list(keys.values())))
        is_label = pl.col("kind") == Kind.LABEL.value
        labels = labels.filter(is_label | ~is_label.any().over("key"))
        labelled = dict(labels.group_by("key").agg(pl.col("s").unique()).rows())
    seeds, problems = [], []
    for name in names:
        ids = [shelf.snapshot.terms.id(f"<{prefixes.expand(name)}>")] if is_iri[name] else labelled.get(keys[name], [])
        found = [id for id in ids if id is not None and id in known]
        if len(found) > 1:
            choices = sorted(prefixes.shorten(shelf.snapshot.terms.term(id)) for id in found)
            problems.append(f"{name} is a name of {' and '.join(choices)}; give the IRI")
        elif not found:
            problems.append(f"{name} is " + ("obsolete" if obsolete.intersection(ids) else "in none of the sources"))
        seeds += found
    if problems:
        more = [f"and {len(problems) - _MOST_SHOWN} more"] * (len(problems) > _MOST_SHOWN)
        raise NotFoundError("\n".join([*problems[:_MOST_SHOWN], *more]))
    return seeds


def _local_axioms(shelf: Shelf, sources: list[int], seeds: list[int], method: str) -> tuple[pl.DataFrame, set[Term]]:
    """The triples of the module's axioms and declarations, and its signature."""
    quads = shelf.quads.filter(pl.col("g").is_in(sources))
    # Annotations of axioms are most of an OBO ontology, and no part of its logic.
    triples = shelf.snapshot.decode(quads.filter(~pl.col("s").is_in(shelf.stated(OWL.annotatedSource)["s"].implode())))
    axioms = ontology_of(triples.with_columns(g=pl.lit("")).unique()).axioms
    used = {shelf.snapshot.terms.term(id) for id in seeds}
    module = locality_module([axiom for axiom in axioms if is_logical(axiom)], used, method)
    used.update(term for axiom in module for term in signature(axiom))
    module += [axiom for axiom in axioms if axiom.name == "Declaration" and used.issuperset(signature(axiom))]
    mapper = Mapper()
    for axiom in module:
        mapper.add(Node(axiom.name, axiom.arguments))
    return mapper.frame(), used
