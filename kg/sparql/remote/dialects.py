"""How engines differ: in the terms that they can hold, their default graph, and what they say of a cut answer."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from hashlib import blake2b
from typing import Any, ClassVar
from urllib.parse import quote

import numpy as np
import polars as pl
import pyoxigraph as ox

from kg.errors import EndpointError, InputError
from kg.sparql import tree
from kg.sparql.remote import virtuoso
from kg.sparql.remote.connection import Reply
from kg.sparql.tree import Bind, Call, Group, Query
from kg.store import columns, terms
from kg.store.lexical import DATATYPES
from kg.store.terms import UNNAMED, XSD, Term

GENID = "urn:ontoloom:genid:"
"""With its label after it, the IRI that stands for a blank node of a store in an engine."""
_MARK = "urn:ontoloom:datatype:"
_PIECES = re.compile(r'"(?:[^"\\]|\\.)*"(?:\^\^<[^<> ]*>|@[\w-]+)?|<[^<> ]*>|_:\S+')
_VIRTUOSO_GRAPHS = (
    "http://www.openlinksw.com/schemas/virtrdf#",
    "http://localuriqaserver/sparql",
    "http://www.w3.org/ns/ldp#",
)
_WKT = "http://www.opengis.net/ont/geosparql#wktLiteral"
_GEOMETRY = "http://www.openlinksw.com/schemas/virtrdf#Geometry"
_MOST_SORTED = 10_000
_ALL_ROWS = 2_000_000_000


@dataclass(frozen=True)
class Dialect:
    """An engine known only to follow the SPARQL 1.1 Protocol. `stem` starts the labels of its own blank nodes."""

    stem: str

    rows_a_request: ClassVar[int] = 10_000
    unnamed: ClassVar[Term] = UNNAMED
    """The graph that holds the triples that name none."""
    keeps_labels: ClassVar[bool] = False
    """Whether a blank node has the same label in every answer."""
    deletes_everywhere: ClassVar[bool] = True
    """Whether a delete without a graph reaches all that the default graph shows."""
    names_blank_nodes: ClassVar[bool] = False
    repeats_triples: ClassVar[bool] = False
    """Whether a triple matches once for each graph that has it, and queries are rewritten to undo that."""
    updates_soundly: ClassVar[bool] = True
    """Whether it can be left to apply a request's operations together, and to fill in any template."""
    bulk_prologue: ClassVar[str] = ""

    def parameters(self, *, update: bool) -> tuple[tuple[str, str], ...]:
        """What asks for the union of all graphs as the default graph."""
        return ()

    def prologue(self, request: Query | tree.Update) -> str:
        """What keeps the engine's own graphs out of a request that names no dataset."""
        return ""

    def may_be_cut(self, reply: Reply, rows: int) -> bool:
        return rows > 0

    def can_name(self, term: Term) -> bool:
        """Whether a request can refer to a term, which it cannot to most engines' own blank nodes."""
        return self.names_blank_nodes or not term.startswith(self.stem)

    def spelled(self, term: Term) -> Term:
        """A term as the engine is sent it."""
        if terms.is_triple(term):
            return _PIECES.sub(lambda piece: self.spelled(piece[0]), term)
        return f"<{GENID}{term[2:]}>" if terms.is_blank(term) else term

    def named(self, term: Term) -> Term:
        """`spelled`, for a term that is to be looked for."""
        if not self.can_name(term):
            raise InputError(f"{term} is a blank node of the engine, which SPARQL gives no way to ask about")
        return self.spelled(term)

    def unusual(self, column: pl.Series) -> pl.Series:
        """Those of some terms, besides blank nodes and triple terms, that `spelled` changes."""
        return column.clear()

    def adapted(self, node: Any) -> Any:
        """A query or pattern as the engine is sent it. IRIs that stand for blank nodes count as blank nodes."""

        def change(node: Any) -> Any:
            if isinstance(node, Call) and (name := node.name.upper()) in ("ISBLANK", "ISIRI", "ISURI"):
                is_iri = Call("isIRI", node.arguments)
                stands_in = Call("STRSTARTS", (Call("STR", node.arguments), f'"{GENID}"'))
                if name == "ISBLANK":
                    return Call("||", (node, Call("&&", (is_iri, stands_in))))
                return Call("&&", (is_iri, Call("!", (stands_in,))))
            return self.named(node) if isinstance(node, str) and node.startswith(("_:", "<<")) else node

        return tree.transform(node, change)

    def term(self, found: dict[str, Any]) -> Term:
        """The term for an object of SPARQL's JSON results."""
        kind, value = found["type"], found["value"]
        if kind == "uri":
            return f"_:{value[len(GENID) :]}" if re.fullmatch(rf"{GENID}\w([\w.-]*[\w-])?", value) else _iri(value)
        if kind == "bnode":
            return self.stem + re.sub("[^A-Za-z0-9]", lambda sign: f"_{ord(sign[0]):x}_", value)
        if kind == "triple":
            return f"<<( {value['subject']} {value['predicate']} {value['object']} )>>"
        text = str(ox.Literal(value))
        if language := found.get("xml:lang"):
            return f"{text}@{language.lower()}" + (f"--{found['its:dir']}" if "its:dir" in found else "")
        datatype = _iri(found["datatype"]) if "datatype" in found else XSD.string
        return text if datatype == XSD.string else f"{text}^^{datatype}"

    def exact(self, query: Query, answer: pl.DataFrame) -> Query | None:
        """If the engine has rounded numbers in an answer, a query whose answer `restored` can make exact."""
        return None

    def restored(self, answer: pl.DataFrame) -> pl.DataFrame:
        return answer

    def window(self, query: Query, offset: int, limit: int) -> Query:
        """Some rows of a query that has no LIMIT or OFFSET."""
        return replace(query, offset=offset, limit=limit)

    def sliced(self, query: Query) -> Query:
        """A query with its LIMIT and OFFSET, and those of its subqueries, in a form that the engine takes."""
        return query


class Oxigraph(Dialect):
    repeats_triples = True
    keeps_labels = True
    deletes_everywhere = False

    def parameters(self, *, update: bool) -> tuple[tuple[str, str], ...]:
        return (("using-union-graph" if update else "union-default-graph", "true"),)

    def may_be_cut(self, reply: Reply, rows: int) -> bool:
        return False


class Virtuoso(Dialect):
    """It has no unnamed graph, names its blank nodes, refuses some literals, and writes doubles with six digits."""

    rows_a_request = 1000
    unnamed = "<urn:ontoloom:default>"
    keeps_labels = True
    deletes_everywhere = False
    names_blank_nodes = True
    updates_soundly = False
    bulk_prologue = "DEFINE sql:log-enable 3\n"  # commits as it goes, since a transaction's size is limited

    def prologue(self, request: Query | tree.Update) -> str:
        # With a graph excluded, it finds nothing in any graph that a pattern names.
        if any(isinstance(node, tree.Graph) and not tree.is_variable(node.name) for node in tree.walk(request)):
            return ""
        roles = ("default", "named")
        return "".join(f"DEFINE input:{role}-graph-exclude <{graph}>\n" for role in roles for graph in _VIRTUOSO_GRAPHS)

    def may_be_cut(self, reply: Reply, rows: int) -> bool:
        # A proxy may drop the header, and the built-in cap of 2**20 rows has none.
        return rows > 0 and ("x-sparql-maxrows" in reply.headers or rows % 10 == 0 or rows % 1024 == 0)

    def spelled(self, term: Term) -> Term:
        if own := re.fullmatch(rf"{self.stem}(b\d+)", term):
            return f"<nodeID://{own[1]}>"
        if terms.is_blank(term):  # numbered far above those that Virtuoso makes
            return f"<nodeID://b{2**59 + int.from_bytes(blake2b(term.encode(), digest_size=8).digest()) % 2**60}>"
        if terms.is_triple(term):
            raise InputError(f"Virtuoso cannot hold a triple term such as {term}")
        if term.endswith(("--ltr", "--rtl")) and terms.is_literal(term):
            raise InputError(f"Virtuoso cannot hold a text direction, as in {term[-200:]}")
        if term.endswith(">") and terms.is_literal(term) and len(_virtuoso_refuses(pl.Series([term]))):
            text, _, datatype = term.rpartition("^^<")
            return f"{text}^^<{_MARK}{datatype}"
        return term

    def unusual(self, column: pl.Series) -> pl.Series:
        return pl.concat([_virtuoso_refuses(column), column.filter(column.str.contains('^".*--(ltr|rtl)$')).unique()])

    def adapted(self, node: Any) -> Any:
        def change(node: Any) -> Any:
            if isinstance(node, tree.Triple | tree.Values):
                return tree.map_children(node, lambda part: self.spelled(part) if isinstance(part, str) else part)
            return self.spelled(node) if isinstance(node, str) and terms.is_blank(node) else node

        return virtuoso.mended(tree.transform(node, change))

    def term(self, found: dict[str, Any]) -> Term:
        if found["type"] == "bnode":
            found["value"] = found["value"].removeprefix("nodeID://")
        elif datatype := found.get("datatype"):
            if f"<{datatype}>" == XSD.boolean:
                found["value"] = {"1": "true", "0": "false"}.get(found["value"], found["value"])
            found["datatype"] = _WKT if datatype == _GEOMETRY else datatype.removeprefix(_MARK)
        return super().term(found)

    def exact(self, query: Query, answer: pl.DataFrame) -> Query | None:
        def digits(name: str) -> Bind:
            text = Call("<bif:sprintf>", ('"%.17g"', Call(XSD.double, (f"?{name}",))))
            return Bind(Call("IF", (Call("isNumeric", (f"?{name}",)), text, '""')), f"{tree.HIDDEN}digits_{name}")

        rounded = [column.name for column in answer if column.str.contains(_FLOATING).any()]
        return around(query, (*query.variables, *map(digits, rounded))) if rounded else None

    def restored(self, answer: pl.DataFrame) -> pl.DataFrame:
        start = f"{tree.HIDDEN[1:]}digits_"
        for extra in [name for name in answer.columns if name.startswith(start)]:
            name = extra.removeprefix(start)
            exact = [_unrounded(*pair) for pair in answer.select(name, extra).iter_rows()]
            answer = answer.drop(extra).with_columns(pl.Series(name, exact, pl.String))
        return answer

    def window(self, query: Query, offset: int, limit: int) -> Query:
        # It sorts only 10,000 rows for a LIMIT beside the ORDER BY, and keeps a subquery's order.
        return super().window(around(query, query.variables) if query.order_by else query, offset, limit)

    def sliced(self, query: Query) -> Query:
        def change(node: Any) -> Any:
            if not isinstance(node, Query) or not (node.offset or node.limit):
                return node
            limit = _ALL_ROWS if node.limit is None else node.limit  # it takes no OFFSET alone
            if node.offset + limit <= _MOST_SORTED or node.form != "SELECT":
                return replace(node, limit=limit)
            return self.window(replace(node, offset=0, limit=None), node.offset, limit)

        return tree.transform(query, change)


def dialect_of(reply: Reply, stem: str) -> Dialect:
    """The dialect of the engine that gave a reply to a SELECT query, even through a proxy."""
    server = reply.headers.get("server", "").lower()
    if "virtuoso" in server or re.search(rb'"link": \[\].*"distinct": false, "ordered": true', reply.body, re.DOTALL):
        return Virtuoso(stem)
    return Oxigraph(stem) if "oxigraph" in server else Dialect(stem)


def around(query: Query, projection: tuple[str | Bind, ...]) -> Query:
    """A query that projects from another."""
    inner = replace(query, dataset=None, base=None)
    return Query("SELECT", Group((inner,)), projection, dataset=query.dataset, base=query.base)


@lru_cache(maxsize=10_000)
def _iri(text: str) -> Term:
    """Some engines hold IRIs with spaces and the like, which no RDF syntax can write."""
    try:
        return str(ox.NamedNode(text))
    except ValueError:
        mended = re.sub(r'[\x00-\x20"<>\\^`{|}\[\]]|%(?![0-9A-Fa-f]{2})', lambda sign: quote(sign[0]), text)
    try:
        return str(ox.NamedNode(mended))
    except ValueError as error:
        raise EndpointError(f"the answer holds <{text[:200]}>, which is not an IRI: {error}") from None


_FLOATING = r'^"[-+.\deE]+"\^\^<http://www\.w3\.org/2001/XMLSchema#(double|float)>$'


def _unrounded(term: Term | None, digits: Term | None) -> Term | None:
    if not (term and digits and re.match(_FLOATING, term)):
        return term
    datatype, value = terms.datatype(term), float(terms.lexical(digits))
    return terms.literal(str(np.float32(value) if datatype == XSD.float else value), datatype)


def _virtuoso_refuses(column: pl.Series) -> pl.Series:
    """The literals among some terms that it rejects or mangles, or cannot find again, as with NaN."""
    term, text = pl.col("term"), pl.col("text")
    typed = column.filter(column.str.starts_with('"') & column.str.ends_with(">")).unique().to_frame("term")
    typed = typed.with_columns(text=columns.lexical(term), datatype=columns.datatype(term))
    is_geometry = (pl.col("datatype") == f"<{_WKT}>") & ~text.str.contains(r"^\s*[A-Za-z]")  # it takes no CRS
    refused = [typed.filter(is_geometry)["term"]]
    for (datatype,), part in typed.filter(pl.col("datatype").is_in(list(DATATYPES))).group_by("datatype"):
        holds = DATATYPES[datatype].accepts(text)
        if datatype in terms.INTEGER_TYPES:
            holds &= text.cast(pl.Int64, strict=False).is_not_null()
        elif datatype in (XSD.date, XSD.dateTime, XSD.gYear, XSD.gYearMonth):
            holds &= text.str.contains(r"^\d{4}(\D|$)") & ~text.str.starts_with("0000")
        elif datatype == XSD.decimal:
            holds &= ~text.str.contains(r"^[-+]?\d{26}")
        elif datatype in (XSD.double, XSD.float):
            holds &= text != "NaN"
        refused.append(part["term"] if "duration" in datatype.lower() else part.filter(~holds)["term"])
    return pl.concat(refused)
