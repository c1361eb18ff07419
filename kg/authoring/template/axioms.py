"""The axioms that the rows of template sheets state."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from kg.authoring.edition import Edition, prefixes_of
from kg.authoring.phrasing import kinds_of
from kg.authoring.template.columns import ANNOTATIONS, ROW_SETTINGS, Column, Table
from kg.authoring.template.manchester import Lexicon
from kg.authoring.vocabulary import BUILT_IN, WORDS
from kg.errors import InputError
from kg.mapping import sheets
from kg.shacl.names import counted
from kg.store import columns, formats, terms
from kg.store.formats.owl.mapping import MalformedError, Mapper
from kg.store.formats.owl.structure import CHARACTERISTICS, Node
from kg.store.terms import DC, RDFS, SKOS, XSD, Term
from kg.store.values import well_formed

_ENTITIES = {
    "class": "Class",
    "object property": "ObjectProperty",
    "data property": "DataProperty",
    "annotation property": "AnnotationProperty",
    "datatype": "Datatype",
    "individual": "NamedIndividual",
}
_KIND_SPELLINGS = {kind.replace(" ", ""): kind for kind in _ENTITIES}
_KIND_SPELLINGS |= {"datatypeproperty": "data property", "namedindividual": "individual"}
_CLASS_CODES = {"subclass": "SC", "equivalent": "EC", "disjoint": "DC"}
_PROPERTY_CODES = {"subproperty": "SP", "equivalent": "EP", "disjoint": "DP", "inverse": "IP"}
_INDIVIDUAL_CODES = {"named": "TI", "same": "SI", "different": "DI"}
_AXIOMS = {
    "class": {"SC": "SubClassOf", "EC": "EquivalentClasses", "DC": "DisjointClasses"},
    "individual": {"SI": "SameIndividual", "DI": "DifferentIndividuals"},
    **{
        f"{sort.lower()} property": {
            "SP": f"Sub{sort}PropertyOf",
            "DOMAIN": f"{sort}PropertyDomain",
            "RANGE": f"{sort}PropertyRange",
            **(
                {"EP": f"Equivalent{sort}Properties", "DP": f"Disjoint{sort}Properties"} if sort != "Annotation" else {}
            ),
            **({"IP": "InverseObjectProperties"} if sort == "Object" else {}),
        }
        for sort in ("Object", "Data", "Annotation")
    },
}
_MOST_ERRORS = 20

type Row = Mapping[str, str | None]


@dataclass(frozen=True, eq=False)
class Templated:
    """The triples that some sheets state."""

    quads: pl.DataFrame
    prefixes: Mapping[str, str]
    terms: int
    notes: tuple[str, ...] = ()

    def text(self, format: str = "ttl") -> str:
        return b"".join(formats.serialize(self.quads, format, self.prefixes)).decode()

    def to_json(self) -> dict[str, Any]:
        return {"terms": self.terms, "triples": self.quads.height, "notes": list(self.notes)}


def from_sheets(
    tables: Sequence[Table],
    context: Edition,
    prefixes: Mapping[str, str],
    *,
    ontology: str | None = None,
    date_order: sheets.DateOrder | None = None,
) -> Templated:
    """Every row is one term. Labels name the terms of any row and of `context`. All faulty cells are one error."""
    builder = _Builder(_lexicon(context, prefixes))
    tables = [_with_plain_values(table, date_order) for table in tables]
    rows = [
        (table, number, row)
        for table in tables
        for number, row in zip(table.sheet.rows, table.sheet.frame.iter_rows(named=True), strict=True)
        if any(row[column.name] for column in table.columns)
    ]
    subjects = [builder.subject(*row) for row in rows]
    if ontology:
        builder.mapper.add(Node("Ontology", [f"<{builder.lexicon.prefixes.expand(ontology)}>"]))
    for subject, row in zip(subjects, rows, strict=True):
        if subject:
            builder.state(subject, *row)
    builder.check_literals()
    if errors := builder.errors:
        more = [f"and {len(errors) - _MOST_ERRORS:,} more"] if len(errors) > _MOST_ERRORS else []
        opening = [f"{counted(len(errors), 'cell')} cannot be used, so nothing was written"] if errors[1:] else []
        raise InputError("\n  ".join([*opening, *errors[:_MOST_ERRORS], *more]))
    notes = [f"{table.sheet.name}: the column {name!r} was not used" for table in tables for name in table.unused]
    quads = builder.mapper.frame().unique(maintain_order=True)
    return Templated(quads, dict(builder.lexicon.prefixes), len(set(subjects)), tuple(notes))


def _lexicon(context: Edition, prefixes: Mapping[str, str]) -> Lexicon:
    lexicon = Lexicon(prefixes_of({**context.declared, **prefixes}), kinds_of(context.merged))
    labelled = context.merged.filter(pl.col("p").is_in([RDFS.label, SKOS.prefLabel]), columns.is_iri(pl.col("s")))
    for term, label in labelled.select("s", columns.lexical(pl.col("o"))).iter_rows():
        lexicon.learn(label, term)
    return lexicon


def _with_plain_values(table: Table, date_order: sheets.DateOrder | None) -> Table:
    """Dates, decimals and truth values as XSD spells them, however the spreadsheet saved them."""
    sheet = table.sheet
    for column in table.columns:
        datatype = column.argument.partition("^^")[2].rstrip(">") if not column.split else ""
        kind = re.split("[:#]", datatype)[-1]
        if kind == "date":
            sheet = sheet.with_columns(sheets.dates(sheet, column.name, date_order).cast(pl.String).alias(column.name))
        elif kind in ("decimal", "double", "float") and sheet.frame[column.name].str.contains(",").any():
            sheet = sheet.with_columns(sheets.decimals(sheet, column.name).alias(column.name))
        elif kind == "boolean":
            cells = sheet.frame[column.name].str.to_lowercase()
            sheet = sheet.with_columns(cells.replace({"yes": "true", "no": "false"}))
    return Table(sheet, table.columns, table.unused)


@dataclass
class _Builder:
    lexicon: Lexicon
    mapper: Mapper = field(default_factory=Mapper)
    errors: list[str] = field(default_factory=list)
    _place: str = ""
    _typed: list[tuple[Term, str]] = field(default_factory=list)
    _labels: dict[Term, tuple[str, int]] = field(default_factory=dict)

    @contextmanager
    def _cell(self, table: Table, number: int, column: Column) -> Iterator[None]:
        self._place = f"{table.sheet.name}, row {number}, column {column.title!r}"
        try:
            yield
        except (InputError, MalformedError) as error:
            self.errors.append(f"{self._place}: {error}")

    def subject(self, table: Table, number: int, row: Row) -> Term | None:
        """The row's term, whose label and kind are learnt before any row is stated."""
        cells = _settings(table, row)
        column = next(one for code in ("ID", "LABEL") for one in table.columns if one.code == code)
        naming = [
            one
            for one in table.columns
            if one.code == "LABEL" or re.match(r"rdfs:label\b|skos:prefLabel\b", one.argument)
        ]
        labels = [label for one in naming if not one.depth for label in one.values(row[one.name])]
        with self._cell(table, number, column):
            if "ID" in cells:
                term = f"<{self.lexicon.prefixes.expand(cells['ID'])}>"
            elif not (labels and (term := self.lexicon.find(labels[0]) or "")):
                raise InputError("the row has no ID, and no label of a known term")
            if label := next((row[one.name] for one in naming if one.code == "LABEL"), None):
                first, first_row = self._labels.setdefault(term, (label, number))
                if first != label:
                    raise InputError(f"{cells.get('ID')} is already {first!r}, in row {first_row}")
            for label in labels:
                self.lexicon.learn(label, term)
            if "TYPE" in cells:
                self.lexicon.kinds[term] = _kind(cells["TYPE"]) or "individual"
            return term
        return None

    def state(self, subject: Term, table: Table, number: int, row: Row) -> None:
        kind = self.lexicon.kinds.get(subject, "class")
        if kind in _ENTITIES:
            self.mapper.add(Node("Declaration", [Node(_ENTITIES[kind], [subject])]))
        settings = _settings(table, row)
        axioms: list[Node] = []
        definition: list[Node] = []
        targets: dict[int, list[Node]] = {}
        for column in table.columns:
            made: list[Node] = []
            with self._cell(table, number, column):
                if row[column.name] and column.depth and column.depth - 1 not in targets:
                    raise InputError("this annotates the cell to its left, which is empty")
                for value in column.values(row[column.name]):
                    made += self._nodes(subject, kind, column, value, settings)
            targets = {depth: nodes for depth, nodes in targets.items() if depth < column.depth}
            targets |= {column.depth: made} if row[column.name] else {}
            for target in targets.get(column.depth - 1, []):
                target.annotations += made
            for node in [] if column.depth else made:
                (definition if node.name == "EquivalentClasses" else axioms).append(node)
        if len(definition) > 1:  # as in ROBOT, the cells together are the definition
            whole = Node("ObjectIntersectionOf", [part.arguments[1] for part in definition])
            notes = [note for part in definition for note in part.annotations]
            definition = [Node("EquivalentClasses", [subject, whole], notes)]
        with self._cell(table, number, table.columns[0]):
            for axiom in (*axioms, *definition):
                self.mapper.add(axiom)

    def _nodes(self, subject: Term, kind: str, column: Column, value: str, settings: Mapping[str, str]) -> list[Node]:
        code = _resolved_code(column, kind, settings)
        if code == "TYPE" and not _kind(value):
            return [Node("ClassAssertion", [self.lexicon.expression(value), subject])]
        if code in ROW_SETTINGS:
            return []
        if code in (*ANNOTATIONS, "LABEL"):
            property, given = self._annotation(column, value)
            if column.depth:
                return [Node("Annotation", [property, given])]
            return [Node("AnnotationAssertion", [property, subject, given])]
        if code == "CHARACTERISTIC" and kind in ("object property", "data property"):
            name = re.sub(r"[\s_-]|owl:|property$", "", value.lower()) + kind.replace(" ", "")
            if found := next((one for one in CHARACTERISTICS if one.lower() == name), None):
                return [Node(found, [subject])]
            raise InputError(f"{value!r} is no characteristic that this {kind} can have, such as functional")
        if code == "TI" and kind == "individual":
            return [Node("ClassAssertion", [self.lexicon.filled(column.argument, value), subject])]
        if code == "I" and kind == "individual":
            return [self._assertion(subject, column, value)]
        if axiom := _AXIOMS.get(kind, {}).get(code):
            return [Node(axiom, [subject, self.lexicon.filled(column.argument, value)])]
        raise InputError(f"this column does not apply to the row's {kind}; a TYPE column says what each row is")

    def _annotation(self, column: Column, value: str) -> tuple[Term, Term]:
        if column.code == "LABEL":
            return RDFS.label, terms.literal(value)
        name, suffix = column.argument, ""
        if mark := {"AT": "^^", "AL": "@"}.get(column.code):
            name, _, suffix = name.rpartition(mark)
            if not name:
                raise InputError(f"the template needs {mark} and a {'datatype' if mark == '^^' else 'language'}")
        property = self._property(name)
        if property not in self.lexicon.kinds and not re.match(BUILT_IN, property):
            self.lexicon.kinds[property] = "annotation property"
            self.mapper.add(Node("Declaration", [Node("AnnotationProperty", [property])]))
        if column.code == "AI":
            return property, self.lexicon.term(value)
        return property, self._literal(value, suffix) if mark == "^^" else terms.literal(value, None, suffix or None)

    def _property(self, name: str) -> Term:
        """Common annotation properties are known by name, without an ontology that labels them."""
        common = (term for term, word in WORDS.items() if word == name.strip("'").lower() and term not in DC)
        return self.lexicon.find(name) or next(common, None) or self.lexicon.term(name)

    def _literal(self, value: str, datatype: str) -> Term:
        self._typed.append((found := terms.literal(value, self.lexicon.term(datatype)), self._place))
        return found

    def _assertion(self, subject: Term, column: Column, value: str) -> Node:
        name, _, datatype = column.argument.partition("^^")
        property = self.lexicon.term(name)
        if datatype or self.lexicon.kinds.get(property) == "data property":
            return Node("DataPropertyAssertion", [property, subject, self._literal(value, datatype or XSD.string)])
        return Node("ObjectPropertyAssertion", [property, subject, self.lexicon.term(value)])

    def check_literals(self) -> None:
        sound = well_formed(pl.Series([term for term, _ in self._typed], dtype=pl.String))
        for (term, place), is_sound in zip(self._typed, sound, strict=True):
            if not is_sound:
                datatype = self.lexicon.prefixes.shorten(terms.datatype(term) or "")
                self.errors.append(f"{place}: {terms.lexical(term)!r} is not a valid {datatype}")


def _settings(table: Table, row: Row) -> dict[str, str]:
    return {one.code: cell for one in table.columns if one.code in ROW_SETTINGS and (cell := row[one.name])}


def _kind(cell: str) -> str | None:
    return _KIND_SPELLINGS.get(re.sub(r"^(?:owl|rdfs):|[\s_]", "", cell.lower()))


def _resolved_code(column: Column, kind: str, settings: Mapping[str, str]) -> str:
    """`C`, `P` and `I %` mean what the row's CLASS_TYPE, PROPERTY_TYPE or INDIVIDUAL_TYPE says."""
    if column.code == "C" and kind == "class":
        setting, codes = "CLASS_TYPE", _CLASS_CODES
    elif column.code in ("C", "P") and "property" in kind:
        setting, codes = "PROPERTY_TYPE", _PROPERTY_CODES
    elif column.code == "C" or (column.code, column.argument) == ("I", "%"):
        setting, codes = "INDIVIDUAL_TYPE", _INDIVIDUAL_CODES
    else:
        return column.code
    if (chosen := settings.get(setting, next(iter(codes))).lower()) not in codes:
        raise InputError(f"{setting} is one of {', '.join(codes)}, not {chosen!r}")
    return codes[chosen]
