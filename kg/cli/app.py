"""Gathers the commands, and turns errors into messages and exit codes."""

import os
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from kg.cli import undoing
from kg.cli.output import note, without_passwords
from kg.errors import KgError, LimitError

_PIPE_CLOSED = 141  # as for a program that SIGPIPE ends


SECTIONS = {
    "Load and query": {
        "files": "load export",
        "querying": "query update",
        "mapping": "map mcp",
        "serving": "serve install",
    },
    "History": {"history": "log revert backup restore purge prefix"},
    "Other engines": {"remote": "pull push"},
    "Check and infer": {"validation": "validate guard shapes", "reasoning": "reason why check pattern rule"},
    "Explore and link": {
        "exploring": "profile search describe related connect themes",
        "linking": "link",
        "matching": "match",
    },
    "Ontologies": {"onto": "onto"},
    "Text to RDF": {"ultrasound": "negation ultrasound", "weather": "weather", "messaging": "requirements"},
}
"""The parts of the help, each with its modules and their commands."""


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"ontoloom {version('ontoloom')}")
        raise typer.Exit


def _options(
    store: Annotated[Path | None, typer.Option(metavar="DIR", help="The store, for any command.")] = None,
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Ontoloom: store, query, validate, reason over and explore RDF, and turn text into it."""
    if store:
        os.environ["KG_STORE"] = str(store)


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except typer.TyperException as error:
            error.message = without_passwords(error.message)
            raise

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for title, modules in SECTIONS.items():
            with formatter.section(title):
                names = " ".join(modules.values()).split()
                formatter.write_dl([(name.ljust(width), self.commands[name].get_short_help_str(200)) for name in names])


def build(command: str | None = None) -> typer.Typer:
    """The application. Given a command, it holds only that command's module, and so starts sooner."""
    app = typer.Typer(
        name="kg",
        cls=_Commands,
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    modules = {module: names.split() for section in SECTIONS.values() for module, names in section.items()}
    for module in [module for module, names in modules.items() if command in names] or modules:
        app.add_typer(import_module(f"kg.cli.{module}").app)
    return app


def run(arguments: Sequence[str]) -> int:
    """Run a command line and give its exit code."""
    code = _exit_code(arguments)
    undoing.finish(keep_empty=code == 0)
    return code


def _exit_code(arguments: Sequence[str]) -> int:
    try:
        if any(argument.startswith("--endpoint") for argument in arguments):
            arguments = import_module("kg.cli.remote").with_endpoint(arguments)
        build(arguments[0] if arguments else None)(list(arguments), prog_name="kg")
    except SystemExit as stop:
        # Typer ends with 1 when the reader of a pipe leaves, which here would say that a check found something.
        return _PIPE_CLOSED if isinstance(stop.__context__, BrokenPipeError) else int(stop.code or 0)
    except KgError as error:
        note(f"error: {error}")
        return error.exit_code
    except MemoryError:
        note("error: there is not enough memory for this")
        return LimitError.exit_code
    except UnicodeEncodeError as error:  # an argument that is not UTF-8 reaches Python with lone surrogates
        note(f"error: {error.object[max(error.start - 30, 0) : error.end + 30]!a} is not valid {error.encoding} text")
        return 2
    except OSError as error:
        note(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
        return 2
    return 0
