"""The tables in what was given, and their keys: declared by a database, or else shown by names and values."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations

import polars as pl

from kg.errors import InputError
from kg.mapping import sheets
from kg.mapping.documents import OBJECT, joined
from kg.mapping.model import LogicalSource
from kg.mapping.reuse import singulars, squashed, words
from kg.mapping.sources import Given, Sources
from kg.mapping.tables import NUMBER_TYPES, ForeignKey, Table, ill_formed
from kg.store.terms import XSD, Term

KEY_WORDS = ("id", "code", "key", "no", "nr", "number", "uuid", "guid", "iri", "uri", "identifier", "sku", "isbn")
NAME_WORDS = ("name", "label", "title", "fullname", "preflabel")
_SHEET_TYPES = {"text": None, "datetime": XSD.dateTime}
_NUMBER_OR_DATE = r"^[-+]?[0-9][-0-9.,/: TeE+]*$"
_WHOLE = r"^(0|[1-9][0-9]*)(\.0)?$"
_DIGIT_CODES = {"phone", "telephone", "tel", "fax", "zip", "zipcode", "postcode", "postal", "isbn", "iban"}
_DATE_WORDS = {"date", "fecha", "datum"}
# A spreadsheet's day numbers from 1954 to 2064, and YYYYMMDD.
_DATES_IN_DIGITS = r"^[2-5][0-9]{4}$", r"^(19|20)[0-9]{2}(0[1-9]|1[0-2])(0[1-9]|[12][0-9]|3[01])$"
_COVER_SHEETS = {"readme", "notes", "about", "info", "information", "cover", "instructions", "contents", "help"}
_DIMENSIONS = 6  # the leading columns that a key of several is sought among


@dataclass(eq=False)
class Relation:
    """A table as a draft sees it."""

    name: str
    source: LogicalSource
    table: Table
    key: tuple[str, ...] = ()
    foreign: list[ForeignKey] = field(default_factory=list)
    #: For JSON, the references that pick arrays of objects, each with the relation of those objects.
    nested: dict[str, Relation] = field(default_factory=dict)
    inner: bool = False
    #: The datatypes that a mapping must state, because the source does not.
    datatypes: dict[str, Term] = field(default_factory=dict)

    @property
    def columns(self) -> list[str]:
        return [name for name in self.table.names() if name not in self.nested]

    def text(self, column: str) -> pl.Series:
        return self.table.column(column, self.datatypes.get(column)).text

    def is_count(self, column: str) -> bool:
        """Whether a column such as `orders` says how many there are, and so refers to none."""
        return squashed(column).endswith("s") and self.text(column).str.contains("^[0-9.]+$").all()

    def is_unique(self, *columns: str) -> bool:
        if any(self.table.column(name).rows is not None or self.text(name).has_nulls() for name in columns):
            return False
        values = pl.DataFrame({name: self.text(name) for name in columns})
        return values.head(1000).is_unique().all() and values.n_unique() == values.height


def relations(sources: Sources) -> list[Relation]:
    """Every table of the sources, with distinct names."""
    found = [relation for given in sources.given for relation in _relations(sources, given)]
    if not found:
        raise InputError("there is no table to map: give CSV, xlsx, JSON, JSON Lines, Parquet or a database")
    taken: set[str] = set()
    for relation in found:
        stem, repeat = relation.name if words(relation.name) else "table", 1
        relation.name = stem
        while squashed(relation.name) in taken and relation.source.table is None:
            relation.name = f"{stem}_{(repeat := repeat + 1)}"
        taken.add(squashed(relation.name))
        relation.datatypes = {name: kind for name in relation.columns if (kind := _datatype(relation.table, name))}
        _check_header(relation)
        if not relation.key and not relation.inner:
            relation.key = _key(relation)
    for relation in found:
        if not relation.foreign:
            relation.foreign = [key for name in relation.columns if (key := _foreign_key(relation, name, found))]
    return found


def _relations(sources: Sources, given: Given) -> Iterator[Relation]:
    if given.format == "sql":
        for name, keys in given.database.tables().items():
            source = LogicalSource(table=given.database.quoted(name), format="sql")
            yield Relation(name, source, sources.table(source, given), keys.primary, list(keys.foreign))
    elif given.format in ("json", "jsonl"):
        root = given.document.root
        lists = [key for key, value in root.items() if _is_records(value)] if isinstance(root, dict) else []
        if lists and len(lists) == len(root):
            for key in lists:
                yield from _json_relations(sources, given, key, f"{joined('$', key)}[*]")
        else:
            yield from _json_relations(sources, given, given.stem, "$[*]" if isinstance(root, list) else "$")
    elif len(names := given.sheet_names()) > 1:
        filled = [name for name in names if sheets.has_cells(given.unpacked(), name)]
        prose = [name for name in filled if squashed(name) in _COVER_SHEETS and _is_prose(given, name)]
        for name in prose if len(prose) < len(filled) else ():
            sources.notes[f"{given.name}: the sheet {name!r} is left out, as it holds notes and no table"] = None
            filled.remove(name)
        for name in filled:
            source = LogicalSource(given.name, name, format="sheet")
            yield Relation(name if len(filled) > 1 else given.stem, source, sources.table(source, given))
    else:
        source = LogicalSource(given.name, format="sheet")
        yield Relation(given.stem, source, sources.table(source, given))


def _is_prose(given: Given, sheet: str) -> bool:
    return sheets.read_sheet(given.unpacked(), name=given.name, sheet=sheet).frame.width == 1


def _check_header(relation: Relation) -> None:
    """Refuse a sheet whose first row looks like the others, which would be lost as a header."""
    table = relation.table
    for at, (name, header) in enumerate(zip(table.names(), table.sheet.headers, strict=True) if table.sheet else ()):
        shapes = {XSD.date: r"^[0-9]+([-/.][0-9]+){2}$", XSD.decimal: r"^-?[0-9]+[.,][0-9]+$"}
        shapes |= {XSD.integer: "^[0-9]+$", XSD.string: "^https?://"} if at == 0 else {}
        shape = shapes.get(relation.datatypes.get(name, XSD.string))
        if shape and re.search(shape, header) and table.column(name).text.head(20).str.contains(shape).any():
            raise InputError(f"{table.name} seems to have no header: {header!r} looks like a value; name its columns")


def _is_records(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(member, dict) for member in value)


def _json_relations(sources: Sources, given: Given, name: str, iterator: str, inner: bool = False) -> list[Relation]:
    source = LogicalSource(given.name, iterator, format="json")
    found = [relation := Relation(name, source, sources.table(source, given), inner=inner)]
    for reference in relation.table.names():
        if OBJECT in (datatypes := relation.table.column(reference).datatypes()) and reference != "$":
            if len(datatypes) > 1:
                raise InputError(
                    f"{given.name}: {reference} holds both objects and plain values, so it needs a mapping"
                )
            deeper = iterator + (reference[1:] if reference.startswith("$") else f".{reference}")
            children = _json_relations(sources, given, reference, deeper, inner=True)
            child = relation.nested[reference] = children[0]
            child.name = "_".join(words(reference))
            child.key = next(
                ((key,) for key in child.columns if _names_own_key(child, key) and child.is_unique(key)), ()
            )
            found += children
    return found


def _datatype(table: Table, name: str) -> Term | None:
    column = table.column(name)
    if _names_key(name) and column.text.str.ends_with(".0").any() and column.text.str.contains(_WHOLE).all():
        return XSD.integer  # data frames write whole numbers so, where their column has a gap
    if table.sheet and set(words(subject_of(name))[-1:]) & _DIGIT_CODES:
        return None
    if table.sheet:
        kind = sheets.kind(table.cells(name), name, table.spelling.decimal)
        if kind in ("double", "decimal") and _names_key(name):
            return None  # 12E3 and 1.10 are codes here
        is_dated = kind == "integer" and not _DATE_WORDS.isdisjoint(words(name)) and not _names_key(name)
        if is_dated and any(column.text.str.contains(spelling).all() for spelling in _DATES_IN_DIGITS):
            return XSD.date
        return _SHEET_TYPES.get(kind, XSD[kind])
    if column.text.null_count() == len(column.text):
        return None
    candidates: tuple[Term, ...] = ()
    if column.datatypes() == {XSD.string}:
        candidates = XSD.date, XSD.dateTime
    elif table.open_ended and XSD.double in column.datatypes() <= {XSD.double, XSD.integer}:
        candidates = XSD.decimal, XSD.double
    for one in candidates:
        if not any(ill_formed(text, one).any() for text in (column.text.head(100), column.text)):
            return one
    if XSD.date in candidates and not _names_key(name):
        return {"date": XSD.date, "datetime": XSD.dateTime}.get(sheets.shape(column.text.drop_nulls()))
    return None


def _names_key(column: str) -> bool:
    return any(word in KEY_WORDS for word in words(column)[-1:])


def subject_of(column: str) -> str:
    """What a column such as `customer_id` names: `customer`."""
    parts = words(column)
    return "_".join(parts[:-1] if len(parts) > 1 and parts[-1] in KEY_WORDS else parts)


def _names_own_key(relation: Relation, column: str) -> bool:
    name = squashed(column)
    return name in KEY_WORDS or any(name == form + word for form in singulars(relation.name) for word in KEY_WORDS)


def remarks(relation: Relation) -> Iterator[str]:
    """What a draft had to settle for, and what would let it do better."""
    table = relation.table
    if not relation.key and not relation.inner and table.height:
        yield f"{table.name}: no columns tell the rows apart, so each is a blank node"
    for name in relation.columns:
        if (column := table.column(name)).rows is not None and column.datatypes() & NUMBER_TYPES:
            yield f"{table.name}: {name} lists numbers, whose order and repeats are not kept"
    for name in relation.columns if table.sheet else ():
        if relation.datatypes.get(name) in NUMBER_TYPES and (sign := sheets.currency(table.column(name).text)):
            yield f"{table.name}: {name} is read as numbers, without its {sign}"
        if name in relation.datatypes or set(words(subject_of(name))) & _DIGIT_CODES:
            continue
        text = relation.text(name)
        plain = text.str.contains(_NUMBER_OR_DATE)
        if plain.sum() * 2 >= text.count() > plain.sum():
            advice = "keeps the column from being numbers or dates; if it stands for no value, say so with --null"
            yield str(table.cells(name).error(name, ~plain, advice))


def _key(relation: Relation) -> tuple[str, ...]:
    """The columns that tell rows apart. Measurements never do, even where they happen to differ."""

    def kind(column: str) -> set[Term]:
        return (
            {relation.datatypes[column]} if column in relation.datatypes else relation.table.column(column).datatypes()
        )

    def identifies(column: str) -> bool:
        counts = _names_key(column) or re.fullmatch("year|month|week|day|hour|quarter", squashed(column))
        return kind(column) <= {XSD.string, XSD.date, XSD.dateTime} or (kind(column) == {XSD.integer} and bool(counts))

    columns = relation.columns
    leading = [column for column in columns[:_DIMENSIONS] if identifies(column)]
    dated = [column for column in leading if kind(column) & {XSD.date, XSD.dateTime}]
    candidates: list[tuple[str, ...]] = [(column,) for column in columns if _names_own_key(relation, column)]
    candidates += [(column,) for column in leading[:1] if column == columns[0] and _names_key(column)]
    if dated and leading[0] != dated[0] and squashed(leading[0]) not in NAME_WORDS:
        candidates.append((leading[0], dated[0]))  # a series, even while it has one place or one day
    candidates += [(column,) for column in leading[:1] if column == columns[0]]
    candidates += [(column,) for column in leading if squashed(column) in NAME_WORDS]
    candidates += [key for size in (2, 3) for key in combinations(leading, size) if key[0] == leading[0]]
    return next((key for key in candidates if relation.is_unique(*key)), ())


def _foreign_key(relation: Relation, column: str, others: list[Relation]) -> ForeignKey | None:
    """The table that a column is named after, or whose key it is named as, if that holds most of its values."""
    for other in () if relation.is_count(column) else others:
        if len(other.key) != 1 or (other is relation and column == other.key[0]):
            continue
        (key,), stem = other.key, subject_of(column)
        named = singulars(stem) & singulars(other.name) or singulars(stem.rpartition("_")[2]) & singulars(other.name)
        same = squashed(column) == squashed(key) and squashed(key) not in KEY_WORDS + NAME_WORDS
        upward = other is relation and squashed(stem) in ("parent", "manager", "supervisor", "reportsto")
        if named or upward or (same and (relation.key != (column,) or _names_own_key(other, key))):
            values = relation.text(column).drop_nulls().unique()
            if len(values) and values.is_in(other.text(key).implode()).sum() * 2 >= len(values):
                return ForeignKey((column,), other.name, (key,))
    return None
