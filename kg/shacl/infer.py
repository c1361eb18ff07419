"""Drafts shapes from data: for each class, what holds of its instances, and of how many."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from kg.errors import InputError
from kg.shacl.constraints import NODE_KINDS
from kg.shacl.data import TERM
from kg.shacl.graph import keyword
from kg.shacl.names import counted
from kg.store import columns, paths, values
from kg.store.prefixes import Binding, Prefixes
from kg.store.snapshot import Snapshot
from kg.store.terms import OWL, RDF, RDFS, SH, Term, lexical, local_name

_OWN_PREFIXES = {"sh": str(SH), "draft": "urn:draft:"}
_BUILT_IN = (RDF, RDFS, OWL, SH)
_LONGEST_LIST = 8
_USES_A_MEMBER = 5  # a list is drafted only where its members recur this often on average
_MOST_CHOICES = 4
_KINDS = (SH.IRI, SH.Literal, SH.BlankNode, SH.BlankNodeOrIRI)


@dataclass(frozen=True)
class Drafted:
    """A constraint that `holds` for so many of `among` instances or values. Several `values` are alternatives."""

    target: Term
    path: Term
    parameter: Term
    values: tuple[Term | int, ...]
    holds: int
    among: int

    @property
    def support(self) -> float:
        return self.holds / self.among

    @property
    def unit(self) -> str:
        return "instance" if self.parameter in (SH.minCount, SH.maxCount) else "value"

    def to_json(self) -> dict[str, Any]:
        fields = {"class": lexical(self.target), "path": self.path, "constraint": lexical(self.parameter)}
        return fields | {"values": list(self.values), "support": self.support, "holds": self.holds, "among": self.among}


@dataclass(frozen=True, eq=False)
class Draft:
    """Drafted constraints, with the number of instances of each class and the properties that they use."""

    instances: dict[Term, int]
    constraints: tuple[Drafted, ...]
    prefixes: Prefixes

    def __iter__(self) -> Iterator[Drafted]:
        return iter(self.constraints)

    def __str__(self) -> str:
        return self.turtle()

    def turtle(self) -> str:
        """Shapes to edit, with each constraint's support in a comment."""
        used = set(_OWN_PREFIXES)
        prefixes = Prefixes(Binding(*pair, "") for pair in (self.prefixes.remembered | _OWN_PREFIXES).items())

        def short(term: Term | int) -> str:
            text = str(term) if isinstance(term, int) else prefixes.shorten(term)
            if text != str(term):
                used.add(text.rpartition("^^")[2].partition(":")[0])
            return text

        by_path: dict[Term, dict[Term, list[Drafted]]] = {name: {} for name in self.instances}
        for each in self.constraints:
            by_path[each.target].setdefault(each.path, []).append(each)
        lines, taken = [], set[str]()
        for target, count in self.instances.items():
            name = re.sub(r"\W", "_", local_name(target), flags=re.ASCII) + "Shape"
            name += str(len(taken)) if name in taken else ""
            taken.add(name)
            lines += [
                "",
                f"draft:{name} a sh:NodeShape ;",
                f"    sh:targetClass {short(target)} ;  # {counted(count, 'instance')}",
            ]
            for path, constraints in by_path[target].items():
                lines += ["    sh:property [", f"        sh:path {short(path)} ;"]
                for each in constraints:
                    parameter, members = keyword(each.parameter), list(map(short, each.values))
                    if each.parameter == SH["in"]:
                        statement = f"sh:in ( {' '.join(members)} )"
                    elif len(members) > 1:
                        statement = f"sh:or ( {' '.join(f'[ {parameter} {member} ]' for member in members)} )"
                    else:
                        statement = f"{parameter} {members[0]}"
                    lines.append(f"        {statement} ;  # {each.holds:,} of {counted(each.among, each.unit)}")
                lines.append("    ] ;")
            lines.append("    .")
        declared = {name: prefixes[name] for name in sorted(used)}
        return "\n".join([*(f"@prefix {name}: <{namespace}> ." for name, namespace in declared.items()), *lines, ""])


def infer_shapes(
    snapshot: Snapshot, classes: Iterable[Term] = (), *, min_support: float = 1.0, prefixes: Prefixes | None = None
) -> Draft:
    """Draft a shape for some classes, by default all with instances. The data conforms if `min_support` is 1."""
    if not 0 < min_support <= 1:
        raise InputError(f"the support must be above 0 and at most 1, not {min_support}")
    snapshot = snapshot.visible()
    types = paths.evaluate(snapshot, paths.Sequence((RDF.type, paths.ZeroOrMore(RDFS.subClassOf))))
    types = types.filter(pl.col("o").is_in(_named(snapshot, types["o"].unique()).implode()))
    wanted = list(classes) or sorted(
        name
        for name in snapshot.terms.decode(_named(snapshot, snapshot.pairs(RDF.type)["o"].unique()))
        if not any(name in space for space in _BUILT_IN)
    )
    if not wanted:
        raise InputError(
            "nothing to draft shapes from: no resource has an rdf:type besides those of RDF, OWL and SHACL"
        )
    drafter = _Drafter(snapshot, types, min_support)
    instances, constraints = {}, list[Drafted]()
    for name in wanted:
        members = types.filter(pl.col("o") == (snapshot.terms.id(name) or 0))["s"]
        if members.is_empty():
            raise InputError(f"the class {name} has no instances")
        instances[name] = len(members)
        constraints += drafter.of_class(name, members)
    return Draft(instances, tuple(constraints), prefixes or Prefixes())


def _named(snapshot: Snapshot, ids: pl.Series) -> pl.Series:
    return ids.filter(pl.select(columns.is_iri(pl.lit(snapshot.terms.decode(ids)))).to_series())


class _Drafter:
    def __init__(self, snapshot: Snapshot, types: pl.DataFrame, min_support: float) -> None:
        self._snapshot, self._min_support = snapshot, min_support
        self._types = types.select(o="s", choice="o").join(types.group_by(choice="o").len("size"), on="choice")

    def of_class(self, target: Term, members: pl.Series) -> Iterator[Drafted]:
        snapshot = self._snapshot
        by_predicate = snapshot.triples(members).partition_by("p", as_dict=True)
        for path, pairs in sorted((snapshot.terms.term(id), pairs) for (id,), pairs in by_predicate.items()):
            if path == RDF.type:
                continue
            counts = pairs["s"].value_counts()["count"]
            found = [
                Drafted(target, path, SH.minCount, (1,), len(counts), len(members)),
                Drafted(target, path, SH.maxCount, (1,), len(members) - int((counts > 1).sum()), len(members)),
                *(Drafted(target, path, *each, pairs.height) for each in self._of_values(pairs)),
            ]
            yield from (each for each in found if each.support >= self._min_support)

    def _of_values(self, pairs: pl.DataFrame) -> Iterator[tuple[Term, tuple[Term, ...], int]]:
        """Parameters with their values and the number of uses that they accept."""
        uses = pairs.group_by("o").len("uses")
        uses = uses.with_columns(term=self._snapshot.terms.decode(uses["o"]), size=0)
        needed = self._min_support * pairs.height
        literals = uses.filter(columns.is_literal(TERM))
        literals = literals.filter(values.well_formed(literals["term"])).with_columns(choice=columns.datatype(TERM))
        datatypes, covered = _cover(literals, needed, _MOST_CHOICES)
        if datatypes:
            yield SH.datatype, datatypes, covered
        else:
            kinds = uses.select(pl.col("uses").filter(NODE_KINDS[kind][1]).sum().alias(kind) for kind in _KINDS).row(0)
            yield from [(SH.nodeKind, (kind,), n) for kind, n in zip(_KINDS, kinds, strict=True) if n >= needed][:1]
            typed = self._snapshot.decode(uses.drop("size").join(self._types, on="o"), ["choice"])
            classes, covered = _cover(typed, needed, _MOST_CHOICES)
            if classes:
                yield SH["class"], classes, covered
                return
        if uses.height * _USES_A_MEMBER <= pairs.height:
            listable = uses.filter(columns.is_literal(TERM) | columns.is_iri(TERM)).with_columns(choice=TERM)
            members, covered = _cover(listable, needed, _LONGEST_LIST) if uses.height <= 4 * _LONGEST_LIST else ((), 0)
            if members:
                yield SH["in"], members, covered


def _cover(options: pl.DataFrame, needed: float, most: int) -> tuple[tuple[Term, ...], int]:
    """The few choices that between them accept enough uses, and how many; of equals, the smallest in `size`."""
    chosen: list[Term] = []
    covered = 0
    while covered < needed:
        if options.is_empty() or len(chosen) == most:
            return (), 0
        ranked = options.group_by("choice").agg(pl.col("uses").sum(), pl.col("size").first())
        choice, gain, _ = ranked.sort("uses", "size", "choice", descending=[True, False, False]).row(0)
        options = options.join(options.filter(pl.col("choice") == choice), on="o", how="anti")
        chosen.append(choice)
        covered += gain
    return tuple(sorted(chosen)), covered
