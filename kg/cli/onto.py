"""`kg onto`: the library, and reuse from it."""

import typer

from kg.cli.onto_authoring import commands

app = typer.Typer()
onto = typer.Typer(help="Choose, reuse, edit, check and release ontologies.", no_args_is_help=True)
app.add_typer(onto, name="onto")
onto.add_typer(commands)
