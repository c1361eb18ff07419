"""CSV that a spreadsheet opens without running any of it."""

import polars as pl


def write_csv(frame: pl.DataFrame, *, separator: str = ",") -> str:
    """A frame as CSV. Text that a spreadsheet would take for a formula gains a leading apostrophe.

    Numeric columns are written as they are, so a negative number stays a number.
    """
    header = pl.DataFrame([pl.Series(f"column_{at}", [name]) for at, name in enumerate(frame.columns)])
    return "".join(
        part.with_columns(
            pl.col(pl.String, pl.Categorical, pl.Enum).cast(pl.String).str.replace(r"^(\s*[-=+@]|[\t\r])", "'$1")
        ).write_csv(separator=separator, include_header=False)
        for part in (header, frame)
    )
