"""A table of text cells that remembers where each came from."""

from dataclasses import dataclass, replace

import polars as pl

from kg.errors import InputError


@dataclass(frozen=True)
class Sheet:
    """The cells below a header, as text: an empty cell is null, and `007` stays `007`."""

    name: str
    frame: pl.DataFrame
    #: Each row's number as a spreadsheet shows it, counting title and empty rows.
    rows: pl.Series
    #: The header as written. In `frame`, a repeated name gains `_2` and an empty one is `column_N`.
    headers: tuple[str, ...] = ()
    #: The text of the rows above the header.
    title: tuple[str, ...] = ()
    #: None for a workbook.
    separator: str | None = None

    def column(self, name: str) -> pl.Series:
        """The cells of a column, or an error that lists the columns there are."""
        if name not in self.frame.columns:
            raise InputError(f"{self.name} has no column {name!r}; its columns are {', '.join(self.frame.columns)}")
        return self.frame[name]

    def filter(self, keep: pl.Series) -> Sheet:
        """The rows where `keep` is true, with their row numbers."""
        return replace(self, frame=self.frame.filter(keep), rows=self.rows.filter(keep))

    def with_columns(self, *columns: pl.Expr | pl.Series) -> Sheet:
        """The same rows with some columns rewritten, for instance to blank a missing-value code."""
        return replace(self, frame=self.frame.with_columns(*columns))

    def error(self, column: str, where: pl.Series, problem: str) -> InputError:
        """An error about the first cell of `column` for which `where` is true."""
        index = where.arg_true()[0]
        cell = self.frame[column][index]
        shown = "the empty cell" if cell is None else repr(cell[:60])
        return InputError(f"{self.name}, row {self.rows[index]}, column {column!r}: {shown} {problem}")
