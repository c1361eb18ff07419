"""Writing a mapping's triples in a transaction, in place of the last run's where that is asked."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path

import polars as pl

from kg.errors import InputError
from kg.mapping.draft import draft
from kg.mapping.engine import Run
from kg.mapping.model import OLD_RML, RML, RR, Rules
from kg.mapping.reader import read_mapping
from kg.mapping.reuse import Known
from kg.mapping.sources import Sources
from kg.mapping.writer import to_turtle
from kg.settings import Settings
from kg.store.formats import Source, find_sources
from kg.store.formats.ahead import ahead
from kg.store.prefixes import Prefixes
from kg.store.snapshot import Snapshot
from kg.store.store import Store
from kg.store.terms import UNNAMED, Term
from kg.store.transaction import Transaction

DEFAULT_BASE = "https://w3id.org/ontoloom/data/"
DEFAULT_PREFIX = "my"
_MAPPING_VOCABULARIES = (RR, RML, OLD_RML, "http://semweb.mmlab.be/", "http://www.wiwiss.fu-berlin.de/suhl/bizer/D2RQ")
_WRITTEN = "mapped graphs"
"""The state that lists, as digests, the graphs that each source's mapping has written to."""


@dataclass(frozen=True)
class Target:
    """Where triples go: new IRIs start with `base`, and `graph` takes those that name no graph."""

    base: str
    graph: Term = UNNAMED
    replace: bool = False


def mapping_source(mapping: str | os.PathLike[str] | None, text: str | bytes | None) -> Source | None:
    """The mapping in a file, or one given as text, which can then name no file."""
    if mapping is not None and text is not None:
        raise InputError("give a mapping's file or its text, not both")
    if mapping is None:
        return None if text is None else Source.of_data(text, "the mapping")
    if Path(mapping).is_dir():
        raise InputError(f"{mapping} is a folder; give the mapping's file")
    return find_sources([mapping])[0]


def default_base(mapping: Source | None) -> str:
    """What relative IRIs start with unless the user says: the `@base` of a mapping in Turtle, else our own."""
    head = next(mapping.chunks(), b"") if mapping else b""
    declared = re.search(rb"(?im)(?:^|\.)[ \t]*@?base\s*<([a-z][-+.\w]*:[^<>\s]*)>", head)
    return declared[1].decode(errors="replace") if declared else DEFAULT_BASE


def drafted(sources: Sources, snapshot: Snapshot, prefixes: Prefixes, target: Target) -> tuple[str, list[str]]:
    """The draft as Turtle, and notes on it. What is applied is read back from this text, so saving changes nothing."""
    names = dict(prefixes)
    if target.base not in names.values() and DEFAULT_PREFIX not in prefixes:
        names[DEFAULT_PREFIX] = target.base
    kept = snapshot.without([target.graph]) if target.replace else snapshot
    maps, notes = draft(sources, kept.visible(), target.base)
    return to_turtle(maps, names), notes


def rules_for(mapping: Source, sources: Sources, settings: Settings) -> Rules:
    """A mapping's rules, with what they read found among the sources."""
    rules = read_mapping(mapping, settings)
    sources.assign(one.source for one in rules.maps.values())
    for one in rules.maps.values():
        sources.table(one.source)  # now, so that other writers do not wait for a slow source
    return rules


def apply(transaction: Transaction, rules: Rules, sources: Sources, target: Target, store: Store) -> Run:
    """Stage the triples. Replacing empties the target and the graphs that this source's mapping fills or filled."""
    identity = " ".join(sorted(given.identity(by_content=False) for given in sources.used))
    written: dict[str, list[str]] = store.state.get(_WRITTEN, {})
    key = _digest(f"{target.graph} {identity}")
    if not target.graph:
        identity = " ".join(sorted(given.identity(by_content=True) for given in sources.used))
    before = transaction.snapshot
    kept = before.without([target.graph]) if target.replace and target.graph else before
    own = tuple(one.subject.template.pieces[0] for one in rules.maps.values() if one.subject.template)
    known = Known(kept.visible(), tuple(start for start in own if start.count("/") > 3))  # not a whole site
    run = Run(rules, sources, known, base=target.base, graph=target.graph, scope=f"{target.graph} {identity}")
    if target.replace:
        made = Snapshot.of(ahead(iter(run)), before.terms)
        if UNNAMED in run.graphs or not (target.graph or run.graphs or key in written):
            raise InputError("--replace needs --graph, the graph to replace, unless the mapping names every triple's")
        earlier = set(written.get(key, ()))
        names = before.terms.decode(pl.Series(list(before.graphs()), dtype=pl.UInt32))
        emptied = {target.graph, *run.graphs, *(name for name in names if _digest(name) in earlier)} - {UNNAMED}
        old = before.match(g=before.terms.ids(emptied))
        transaction.remove(old.filter(~made.holds(old)))
        transaction.add(made.frames(made.quads().filter(~before.holds(made.quads()))))
    else:
        transaction.add(ahead(iter(run)))
    digests = _digests(run.graphs - {target.graph}, () if target.replace else written.get(key, ()))
    if digests != written.get(key, []):
        transaction.set_state(_WRITTEN, {**written, key: digests})
    transaction.bind(_worth_keeping(rules.prefixes, store.prefixes), "a mapping")
    return run


def _digest(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=10).hexdigest()


def _digests(graphs: Iterable[Term], earlier: Iterable[str]) -> list[str]:
    return sorted({*map(_digest, graphs), *earlier})


def _worth_keeping(declared: dict[str, str], known: Prefixes) -> dict[str, str]:
    return {
        prefix: namespace
        for prefix, namespace in declared.items()
        if prefix not in known and not namespace.startswith(_MAPPING_VOCABULARIES)
    }
