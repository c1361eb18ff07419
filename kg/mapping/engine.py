"""Running a mapping: each term map makes a column of terms, and columns side by side make quads."""

from collections.abc import Iterator
from contextlib import suppress
from functools import reduce

import polars as pl

from kg.errors import InputError
from kg.mapping import sheets
from kg.mapping import terms as make
from kg.mapping.columns import ROW, Column, beside
from kg.mapping.documents import OBJECT
from kg.mapping.model import Join, Rules, TermMap, TriplesMap
from kg.mapping.reader import LANGUAGE_TAG, map_name
from kg.mapping.reuse import Known
from kg.mapping.sources import Sources
from kg.mapping.tables import NUMBER_TYPES, Table, ill_formed
from kg.store import terms
from kg.store.columns import POSITIONS
from kg.store.lexical import DATATYPES
from kg.store.terms import RDF, UNNAMED, XSD, Term

_CHUNK = 250_000
_RESPELLED = NUMBER_TYPES | {XSD.date, XSD.dateTime, XSD.dateTimeStamp, XSD.boolean}


class Run:
    """The quads of a mapping, as frames of bounded size.

    `graph` takes the triples that name no graph, and `scope` keeps blank nodes apart from those of other runs.
    After the last frame, `graphs` holds the graphs written to and `notes` what deserves a look.
    """

    def __init__(self, rules: Rules, sources: Sources, known: Known, *, base: str, graph: Term, scope: str) -> None:
        self.graphs: set[Term] = set()
        self.notes: list[str] = []
        self._graph = graph
        tables = {name: sources.table(one.source) for name, one in rules.maps.items()}
        declared: dict[Table, dict[str, Term]] = {table: {} for table in tables.values()}
        for name, one in rules.maps.items():
            declared[tables[name]].update(_declared(one, tables[name]))
        for name, one in rules.maps.items():
            for parent, *columns in one.join_columns():
                _share_datatype(list(zip((tables[name], tables[parent]), columns, strict=True)), declared)
        self._maps = {
            name: _Rows(one, tables[name], declared[tables[name]], known, one.base or base, scope, graph)
            for name, one in rules.maps.items()
        }

    @property
    def rows(self) -> int:
        return sum(table.height for table in {rows.table for rows in self._maps.values()})

    def __iter__(self) -> Iterator[pl.DataFrame]:
        for rows in self._maps.values():
            for quads in self._quads(rows):
                self.graphs.update(quads["g"].unique() if rows.names_graphs else [self._graph])
                yield from quads.iter_slices(_CHUNK)
            self.notes += rows.notes + rows.missing_members()

    def _quads(self, rows: _Rows) -> Iterator[pl.DataFrame]:
        rules = rows.rules
        if rows.subjects.is_empty():
            return
        for kind in rules.classes:
            yield from self._placed(rows, rows.subjects.with_columns(p=pl.lit(RDF.type), o=pl.lit(kind)), rules.graphs)
        for group in rules.properties:
            for one in group.objects:
                objects = self._joined(rows, one) if isinstance(one, Join) else rows.terms(one, "o")
                for predicate in group.predicates:
                    triples = beside(beside(rows.subjects, rows.terms(predicate, "p")), objects)
                    yield from self._placed(rows, triples, (*rules.graphs, *group.graphs))

    def _placed(self, rows: _Rows, triples: pl.DataFrame, graphs: tuple[TermMap, ...]) -> Iterator[pl.DataFrame]:
        for graph in dict.fromkeys(graphs or [TermMap("IRI", UNNAMED)]):
            if graph.constant is None:
                quads = beside(triples, rows.terms(graph, "g"))
            else:
                quads = triples.with_columns(g=pl.lit(graph.constant or self._graph))
            if (complete := quads.select(POSITIONS).drop_nulls()).height:
                yield complete

    def _joined(self, child: _Rows, join: Join) -> pl.DataFrame:
        parent = self._maps[join.parent]
        objects = parent.subjects.rename({"s": "o"})
        if not join.conditions:
            return objects
        keys = [f"key{at}" for at in range(len(join.conditions))]
        left, right = (
            reduce(beside, (rows.key(pair[side], key) for pair, key in zip(join.conditions, keys, strict=True)))
            for side, rows in enumerate((child, parent))
        )
        left = (left if ROW in left.columns else left.with_row_index(ROW)).drop_nulls()
        right = beside(right, objects).select(*keys, "o").drop_nulls().unique()
        found = left.join(right, on=keys).select(ROW, "o")
        if missed := left[ROW].n_unique() - found[ROW].n_unique():
            first = left.join(found, on=ROW, how="anti").sort(ROW).row(0, named=True)
            values = ", ".join(first[key][:60] for key in keys)
            self.notes.append(
                f"{child.table.name}: {missed:,} of {child.table.height:,} rows find no partner "
                f"in {parent.table.name}, first row {child.table.row_number(first[ROW])} ({values})"
            )
        return found


class _Rows:
    """The terms that one triples map makes of its table."""

    def __init__(
        self,
        rules: TriplesMap,
        table: Table,
        declared: dict[str, Term],
        known: Known,
        base: str,
        scope: str,
        graph: Term,
    ) -> None:
        self.rules, self.table = rules, table
        self.names_graphs = bool(rules.graphs) or any(group.graphs for group in rules.properties)
        self._declared, self._known, self._base, self._scope, self._graph = declared, known, base, scope, graph
        self._subjects: pl.DataFrame | None = None
        self.notes: list[str] = []

    @property
    def subjects(self) -> pl.DataFrame:
        if self._subjects is None:
            self._subjects = self.terms(self.rules.subject, "s")
        return self._subjects

    def terms(self, term_map: TermMap, name: str) -> pl.DataFrame:
        """A column of terms under a name, null where a value that it needs is missing."""
        if term_map.constant is not None:
            return pl.select(pl.repeat(term_map.constant, self.table.height, dtype=pl.String).alias(name))
        if term_map.term_type == "Literal":
            made = self._literals(term_map)
        else:
            values = self._text(term_map)
            text = values["text"]
            if term_map.term_type == "BlankNode":
                own = term_map.reference is None and term_map.template is None
                scope = f"{self._graph} {self.rules.classes or self.rules.name}" if own else self._scope
                made = values.with_columns(text=make.blank_nodes(text, scope))
            else:
                made = values.with_columns(text=make.iris(self._valid_iris(term_map, values)))
        if reuse := term_map.reuse:
            names = self._column(reuse.reference).frame("name")
            made = made.with_columns(names["name"]) if reuse.reference == term_map.reference else beside(made, names)
            found = self._known.entities(made["name"], reuse.of_class)
            made = made.with_columns(text=found.fill_null(made["text"]))
            if term_map.term_type == "Literal" and len(left := made["name"].filter(found.is_null()).drop_nulls()):
                self.notes.append(
                    f"{self.table.name}, column {reuse.reference!r}: {len(left):,} of {made['name'].count():,} values "
                    f"name no single {terms.local_name(reuse.of_class)} and stay literals, first {left[0][:60]!r}"
                )
        return made.select(pl.col("text").alias(name), *([ROW] if ROW in made.columns else []))

    def missing_members(self) -> list[str]:
        """Notes on references that pick nothing from JSON, where a mistyped name looks like an absent value."""
        table, maps = self.table, (self.rules.subject, *self.rules.object_maps())
        references = dict.fromkeys(name for one in maps for name in one.references) if table.open_ended else {}
        empty = [name for name in references if table.height and not table.column(name).text.count()]
        return [f"{table.name}: no row has a value for {name}" for name in empty]

    def key(self, term_map: TermMap, name: str) -> pl.DataFrame:
        """One side of a join condition, where the number 7.0 equals 7."""
        values = self._text(term_map).rename({"text": name})
        if term_map.reference and self._column(term_map.reference).datatypes() & {XSD.double, XSD.decimal}:
            return values.with_columns(pl.col(name).str.replace(r"^(-?[0-9]+)(?:\.0*|(\.[0-9]*[1-9])0*)$", "$1$2"))
        return values

    def _column(self, reference: str) -> Column:
        """A column as it stands, except that a sheet's numbers and dates are spelled as in the clean file."""
        name = self.table.resolve(reference)
        if not self.table.sheet:
            is_whole = self._declared.get(name) == XSD.integer and XSD.double in self.table.column(name).datatypes()
            return self.table.column(name, XSD.integer if is_whole else None)
        if name not in self._declared:
            self._declared[name] = XSD.decimal if self._has_decimal_commas(name) else XSD.string
        return Column(self.table.column(name, self._declared[name]).text)

    def _has_decimal_commas(self, name: str) -> bool:
        """Whether a column that no map gives a datatype is one of numbers, in a sheet saved with decimal commas."""
        table, mark = self.table, self.table.spelling.decimal
        if mark == "." or not table.column(name).text.str.contains(",", literal=True).any():
            return False
        numbers = (table.column(other).text for other, kind in self._declared.items() if kind in NUMBER_TYPES)
        shown = any(text.str.contains(r",([0-9]{1,2}|[0-9]{4,})$").any() for text in numbers)
        is_plausible = mark == "," or shown or table.cells(name).separator == ";"
        return is_plausible and sheets.kind(table.cells(name), name, ",") == "decimal"

    def _text(self, term_map: TermMap) -> pl.DataFrame:
        """The column `text`, before it is made a term."""
        columns = [self._column(reference) for reference in term_map.references]
        for reference, column in zip(term_map.references, columns, strict=True):
            if term_map.term_type != "BlankNode" and OBJECT in column.datatypes():
                raise InputError(
                    f"{self.table.name}: {reference} picks a JSON object, not a value; name one of its members"
                )
        if term_map.reference is not None:
            return columns[0].frame("text")
        if term_map.constant is None and term_map.template is None:
            return self._row_contents()
        pieces = term_map.template.pieces if term_map.template else (terms.lexical(term_map.constant or ""),)
        if not columns:
            return pl.select(text=pl.repeat(pieces[0], self.table.height, dtype=pl.String))
        if term_map.term_type in ("IRI", "URI"):
            ascii_only = term_map.term_type == "URI"
            columns = [Column(make.iri_safe(one.text, ascii_only=ascii_only), rows=one.rows) for one in columns]
        values = reduce(beside, (column.frame(str(at)) for at, column in enumerate(columns)))
        parts = [part for at, piece in enumerate(pieces[1:]) for part in (pl.col(str(at)), pl.lit(piece))]
        filled = pl.concat_str(pl.lit(pieces[0]), *parts).alias("text")
        return values.select(filled, *([ROW] if ROW in values.columns else []))

    def _row_contents(self) -> pl.DataFrame:
        """Text that tells each row from the others, and stays the same when other rows come and go."""
        cells = pl.select(pl.int_range(self.table.height, dtype=pl.UInt32).alias(ROW))
        for at, name in enumerate(sorted(self.table.names())):
            column = self._column(name)
            values = Column(make.literals(column.text), rows=column.rows).frame("cell")
            values = (
                values.with_row_index(ROW)
                if column.rows is None
                else values.group_by(ROW).agg(pl.col("cell").str.join())
            )
            labelled = values.select(ROW, (name + pl.col("cell")).alias(str(at)))
            cells = cells.join(labelled, on=ROW, how="left", maintain_order="left")
        content = cells.select(text=pl.concat_str(pl.lit(""), pl.exclude(ROW), ignore_nulls=True), row=ROW)
        return content.select(pl.col("text") + pl.int_range(pl.len()).over("text").cast(pl.String))

    def _valid_iris(self, term_map: TermMap, values: pl.DataFrame) -> pl.Series:
        if term_map.template and make.always_valid(term_map.template):
            return values["text"]
        text = make.absolute(values["text"], self._base)
        advice = "is not a valid IRI" + ("; a template would escape it" if term_map.reference else "")
        self._refuse(term_map, values.with_columns(text=text), make.invalid_iris(text), advice)
        return text

    def _literals(self, term_map: TermMap) -> pl.DataFrame:
        datatype = term_map.datatype.constant if term_map.datatype else None
        if term_map.reference is not None and (datatype or term_map.language):
            self._text(term_map)
            values = self.table.column(term_map.reference, datatype).frame("text")
        else:
            values = self._text(term_map)
            if datatype in DATATYPES:
                self._refuse(term_map, values, ill_formed(values["text"], datatype), f"is not of the type {datatype}")
        if term_map.language:
            values = beside(values, self._text(term_map.language).rename({"text": "tag"}))
            wrong = ~values["tag"].str.contains(f"^{LANGUAGE_TAG}$") & values["text"].is_not_null()
            self._refuse(term_map.language, values.with_columns(text="tag"), wrong, "is not a language tag")
            return values.with_columns(text=make.literals(values["text"], language=values["tag"]))
        if term_map.datatype and not datatype:
            values = beside(values, self.terms(term_map.datatype, "datatype"))
            for kind in DATATYPES.keys() & set(values["datatype"].unique()):
                wrong = ill_formed(values["text"], kind) & (values["datatype"] == kind)
                self._refuse(term_map, values, wrong, f"is not of the type {kind}")
            return values.with_columns(text=make.literals(values["text"], values["datatype"]))
        natural = XSD.string if term_map.reference is None else self._column(term_map.reference).datatype
        return values.with_columns(text=make.literals(values["text"], datatype or natural))

    def _refuse(self, term_map: TermMap, values: pl.DataFrame, wrong: pl.Series, problem: str) -> None:
        if wrong.any():
            at = wrong.arg_true()[0]
            row = self.table.row_number(values[ROW][at] if ROW in values.columns else at)
            where = (
                f"column {', '.join(map(repr, term_map.references))}"
                if term_map.references
                else map_name(self.rules.name)
            )
            raise InputError(f"{self.table.name}, row {row}, {where}: {values['text'][at][:100]!r} {problem}")


def _share_datatype(sides: list[tuple[Table, str]], declared: dict[Table, dict[str, Term]]) -> None:
    """Read both columns of a join as the numbers or dates that one of them is, where the other can be read so."""
    for (table, column), (other, other_column) in (sides, sides[::-1]):
        if (datatype := declared[other].get(other.resolve(other_column))) in _RESPELLED:
            with suppress(InputError):
                table.column(column, datatype)
                declared[table].setdefault(table.resolve(column), datatype)


def _declared(rules: TriplesMap, table: Table) -> dict[str, Term]:
    """The columns that a map reads as numbers, dates or text, which holds for templates and joins too."""
    return {
        table.resolve(one.reference): one.datatype.constant
        for one in rules.object_maps()
        if one.reference is not None and one.datatype and one.datatype.constant
        if one.datatype.constant in _RESPELLED or one.datatype.constant == XSD.string
    }
