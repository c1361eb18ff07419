"""`kg onto`: the daily work on an ontology of one's own."""

import typer

commands = typer.Typer()
