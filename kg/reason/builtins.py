"""The tests and functions that rules may call. Each takes whole columns of ids."""

from collections.abc import Callable
from functools import lru_cache, partial
from xml.etree import ElementTree

import numpy as np
import polars as pl

from kg.reason.facts import Facts
from kg.reason.names import WORK
from kg.reason.tables import LOW, Ids, Mask, among, distinct, firsts, grown, pack, scattered_among, swapped
from kg.store import columns
from kg.store.lexical import DATATYPES, Datatype
from kg.store.terms import RDF, RDFS, XSD, Term
from kg.store.values import value_keys, values, well_formed

KNOWN_DATATYPES = frozenset({*DATATYPES, RDFS.Literal, RDF.PlainLiteral, RDF.langString, RDF.XMLLiteral})

ON_IDS = ("different", "before")
"""The built-ins that need not look at terms."""

_TERM = pl.col("term")
_VALUE = f"<{WORK}value "
_FEW = 16
_PLAIN = r"(?s)^(.*)@([a-zA-Z]{2,8}(?:-[a-zA-Z0-9]{1,8})*|)$"


class Builtins:
    """Calls a built-in by its name in the rule notation."""

    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self.names = facts.names

    def test(self, name: str, arguments: list[Ids]) -> Mask:
        method: Callable[..., Mask] = getattr(self, name.replace("-", "_"))
        return method(*arguments)

    def apply(self, name: str, arguments: list[Ids]) -> Ids:
        method: Callable[..., Ids] = getattr(self, name)
        return method(*arguments)

    def different(self, left: Ids, right: Ids) -> Mask:
        """Not the same term."""
        return np.not_equal(left, right)

    def before(self, left: Ids, right: Ids) -> Mask:
        """Different terms, each pair in one order only."""
        return left < right

    def no_detour(self, subjects: Ids, predicates: Ids, objects: Ids) -> Mask:
        """False for a triple whose subject also reaches the object through the least of the object's equivalents.

        An ontology repeats a restriction wherever it is used, and all the copies are subclasses of each other. Without
        this, closing the hierarchy costs the cube of their number. What scm-sco composed does not count as a way.
        """
        batches = self.facts.batches(int(predicates[0]))
        (edges,) = (run.keys() for run in grown((), [batch.run for batch in batches if batch.rule != "scm-sco"]))
        downward = edges[(edges >> 32) > (edges & LOW)]
        mutual = downward[scattered_among(swapped(downward), edges)]
        least = mutual[firsts(mutual >> 32)]
        kept = ~among(objects, least >> 32)
        twinned = np.flatnonzero(~kept)
        leaders = least[least.searchsorted(objects[twinned] << 32)] & LOW
        kept[twinned] = (subjects[twinned] == leaders) | ~among(pack(subjects[twinned], leaders), edges)
        return kept

    def literal(self, ids: Ids) -> Mask:
        return self.names.starts_with(ids, '"')

    def resource(self, ids: Ids) -> Mask:
        return ~self.literal(ids)

    def named(self, ids: Ids) -> Mask:
        return self.names.starts_with(ids, "<")

    def ordinal(self, ids: Ids) -> Mask:
        """One of rdf:_1, rdf:_2 and so on."""
        return self._each(ids, lambda terms: terms.str.contains(f"^<{RDF}_[1-9][0-9]*>$"))

    def datatype_known(self, ids: Ids) -> Mask:
        return self._each(ids, lambda terms: pl.Series([term in KNOWN_DATATYPES for term in terms]))

    def positive(self, ids: Ids) -> Mask:
        return self._each(ids, lambda terms: (values(terms)["number"] > 0).fill_null(False))

    def ill_typed(self, ids: Ids) -> Mask:
        """A literal whose text its datatype does not allow."""
        found = self.literal(ids)
        found[found] = self._each(ids[found], _ill_typed)
        return found

    def equal(self, left: Ids, right: Ids) -> Mask:
        """The same term, or literals with the same value."""
        found: Mask = self.value(left) == self.value(right)
        return found

    def unequal(self, left: Ids, right: Ids) -> Mask:
        """Literals that are known to have different values."""
        found: Mask = self.literal(left) & self.literal(right) & (left != right)
        left, right = left[found], right[found]
        found[found] = ~self.equal(left, right) & self._each(left, _has_value) & self._each(right, _has_value)
        return found

    def instance(self, ids: Ids, datatypes: Ids) -> Mask:
        """A literal whose value is one of a datatype's."""
        found = np.zeros(len(ids), np.bool_)
        literal = self.literal(ids)
        literal[literal] = ~self._each(ids[literal], _ill_typed)
        own = self.datatype(ids[literal])
        for datatype in distinct(datatypes[literal]).tolist():
            term = self.names.term(datatype)
            kin = np.array([self.names.find(name) or 0 for name in _kin(term)])
            rows = literal & (datatypes == datatype)
            rows[literal] &= np.isin(own, kin) | (term == RDFS.Literal)
            known = DATATYPES.get(term)
            found[rows] = self._each(ids[rows], partial(_fits, known)) if known and known.pattern else True
        return found

    def outside(self, ids: Ids, datatypes: Ids) -> Mask:
        """A literal whose value is known, and is not one of a datatype's."""
        found = self.literal(ids) & ~self.instance(ids, datatypes)
        found[found] = self._each(ids[found], _has_value)
        return found

    def apart(self, left: Ids, right: Ids) -> Mask:
        """Datatypes that share no value."""
        pairs = zip(*(map(DATATYPES.get, self.names.decode(ids)) for ids in (left, right)), strict=True)
        return np.array([bool(one and other and one.space != other.space) for one, other in pairs], np.bool_)

    def datatype(self, ids: Ids) -> Ids:
        """The datatype of each literal."""
        unique = distinct(ids)
        datatypes = self.names.decode(unique).to_frame("term").select(columns.datatype(_TERM)).to_series()
        return self.names.ids(datatypes)[unique.searchsorted(ids)]

    def value(self, ids: Ids) -> Ids:
        """One id for all literals of a value; any other term stands for itself."""
        unique = distinct(ids)
        terms = self.names.decode(unique)
        typed = (terms.str.starts_with('"') & terms.str.ends_with(">")).to_numpy()
        canonical, terms = unique.copy(), terms.filter(typed)
        if len(terms) > _FEW:
            canonical[typed] = self.names.ids(_canonical(terms))
        elif len(terms):
            canonical[typed] = [self.names.id(term) for term in _canonical_of_few(tuple(terms))]
        return canonical[unique.searchsorted(ids)]

    def nominal(self, ids: Ids) -> Ids:
        """The class that holds just this individual."""
        return self._invented("nominal", pack(ids, 0))

    def successor(self, properties: Ids, classes: Ids) -> Ids:
        """The class of what is both a member of a class and a value of a property."""
        return self._invented("successor", pack(properties, classes))

    def _invented(self, kind: str, keys: Ids) -> Ids:
        unique = distinct(keys)
        ids = [self.names.context(kind, key >> 32, key & LOW) for key in unique.tolist()]
        return np.array(ids, np.int64)[unique.searchsorted(keys)]

    def _each(self, ids: Ids, test: Callable[[pl.Series], pl.Series]) -> Mask:
        """A test on terms, made once for each distinct id."""
        if not len(ids):
            return np.zeros(0, np.bool_)
        unique = distinct(ids)
        found: Mask = test(self.names.decode(unique)).to_numpy()[unique.searchsorted(ids)]
        return found


def _canonical(terms: pl.Series) -> pl.Series:
    """For typed literals: the plain literal if the value is text, else a made-up term for the value if it is known."""
    frame = pl.DataFrame({"term": terms, "key": value_keys(terms)})
    key = pl.col("key")
    canonical = frame.select(
        pl.when(key.str.starts_with("string "))
        .then(_TERM.str.replace(r"\^\^<[^>]*>$", ""))
        .otherwise(pl.coalesce(_VALUE + key + ">", _TERM))
    ).to_series()
    plain = terms.str.ends_with(RDF.PlainLiteral).arg_true()
    if len(plain):
        parts = columns.lexical(_TERM).str.extract_groups(_PLAIN)
        text, tag = columns.make_literal(parts.struct[0]), parts.struct[1].str.to_lowercase()
        spelt = pl.coalesce(pl.when(tag == "").then(text).otherwise(text + "@" + tag), _TERM)
        canonical.scatter(plain, frame[plain].select(spelt).to_series())
    if len(marked_up := terms.str.ends_with(RDF.XMLLiteral).arg_true()):
        texts = frame[marked_up].select(columns.lexical(_TERM).alias("text"), "term").rows()
        canonical.scatter(marked_up, [f"{_VALUE}xml {xml}>" if (xml := _xml(text)) else term for text, term in texts])
    return canonical


@lru_cache(maxsize=256)
def _canonical_of_few(terms: tuple[Term, ...]) -> tuple[Term, ...]:
    """The same few literals, such as cardinalities, come up at every write."""
    return tuple(_canonical(pl.Series(terms)))


def _ill_typed(terms: pl.Series) -> pl.Series:
    if not terms.str.ends_with(">").any():
        return pl.repeat(False, len(terms), eager=True)
    found = ~well_formed(terms)
    for at in (terms.str.ends_with(RDF.XMLLiteral) | terms.str.ends_with(RDF.PlainLiteral)).arg_true():
        term = terms[at : at + 1]
        text = term.to_frame("term").select(columns.lexical(_TERM)).to_series()
        found[at] = not (_xml(text[0]) if term[0].endswith(RDF.XMLLiteral) else text.str.contains(_PLAIN)[0])
    return found


def _xml(text: str) -> str | None:
    """The canonical form of some XML content, or None if it is not well-formed."""
    try:
        return ElementTree.canonicalize(f"<content>{text}</content>", with_comments=True)
    except ElementTree.ParseError:
        return None


def _has_value(terms: pl.Series) -> pl.Series:
    known = terms.to_frame("term").select(columns.datatype(_TERM).is_in(list(KNOWN_DATATYPES))).to_series()
    return known & ~_ill_typed(terms)


def _kin(datatype: Term) -> list[Term]:
    """The datatypes whose literals may have a value of this one."""
    known = DATATYPES.get(XSD.string if datatype == RDF.PlainLiteral else datatype)
    kin = [name for name, other in DATATYPES.items() if known and other.space == known.space]
    return [*kin, datatype, RDF.langString] if datatype == RDF.PlainLiteral else [*kin, datatype]


def _fits(datatype: Datatype, terms: pl.Series) -> pl.Series:
    """Whether well-formed literals of a datatype's kin lie within its bounds."""
    text = columns.lexical(_TERM)
    whole = text.str.replace(r"^([+-]?)\.", "${1}0.").str.replace(r"\.0*$", "")
    texts = terms.to_frame("term").select(text=whole if datatype.space == "decimal" else text)
    return texts.select(datatype.accepts(pl.col("text"))).to_series()
