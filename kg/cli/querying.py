"""Commands that run SPARQL."""

import io
import shutil
import sys
import tempfile
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated, Any, cast

import typer

from kg import InputError
from kg.cli.options import (
    AllowHostOption,
    AtOption,
    DataOption,
    EndpointOption,
    JsonOption,
    MessageOption,
    StoreOption,
    UpdateEndpointOption,
    ask_for_inferences,
    reading,
    writing,
)
from kg.cli.output import json_lines, note, report_write, table
from kg.files import replacing
from kg.limits import limited_command, untimed

if TYPE_CHECKING:
    from kg.facade.querying import PreparedQuery

app = typer.Typer()

ParamOption = Annotated[
    list[str] | None, typer.Option("--param", "-p", metavar="NAME=TERM", help="Give a variable its value. Repeatable.")
]
BaseOption = Annotated[str | None, typer.Option(metavar="IRI", help="What relative IRIs are resolved against.")]
TimeoutOption = Annotated[float | None, typer.Option(metavar="S", min=0.001, help="Stop after S seconds. Default: 30.")]


@app.command()
def query(
    source: Annotated[
        str | None, typer.Argument(metavar="TEXT|FILE|NAME", help="The query, or - for standard input.")
    ] = None,
    format: Annotated[
        str | None,
        typer.Option(
            "--format",
            "-f",
            help="table (the default), csv, tsv, json or xml; for a graph, ttl (the default), nt, rdf, jsonld.",
        ),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write here, in the extension's format.")
    ] = None,
    param: ParamOption = None,
    at: AtOption = None,
    inferred: Annotated[bool | None, typer.Option(help="See the inferences. Default: where reasoning is on.")] = None,
    graph: Annotated[
        list[str] | None, typer.Option(metavar="IRI", help="Make this graph part of the default graph. Repeatable.")
    ] = None,
    base: BaseOption = None,
    timeout: TimeoutOption = None,
    allow_host: AllowHostOption = None,
    explain: Annotated[bool, typer.Option("--explain", help="Show the plan, with real sizes, not the answer.")] = False,
    list_names: Annotated[bool, typer.Option("--list", help="List the queries that run by name.")] = False,
    store: StoreOption = None,
    data: DataOption = None,
    endpoint: EndpointOption = None,
    json: JsonOption = False,
) -> None:
    """Run a SPARQL query."""
    if list_names:
        _list(json)
        return
    if source is None:
        raise InputError("give a query, a file or a name; `kg query --list` shows the names")
    if json and (format or output):
        raise InputError("--json prints JSON Lines; for SPARQL's own JSON, use --format json alone")
    if explain and (format or output):
        raise InputError("--explain prints the plan, as text or with --json; leave out --format and --output")
    params = _params(param)
    knowledge = reading(store, data, timeout=timeout, allow_hosts=allow_host, endpoint=endpoint)
    text = _standard_input() if source == "-" else knowledge.query_text(source)
    if inferred:
        ask_for_inferences(knowledge, data)
    prepared = knowledge.prepare_query(
        text, params=params, at=at, inferred=inferred is not False, base=base, default_graphs=graph or ()
    )
    limit = limited_command(knowledge.settings.timeout, knowledge.settings.memory_mb)
    format = _format(prepared.form, format or (output.suffix[1:] if output else None))
    if explain:
        with limit:
            plan = prepared.explain()
        json_lines([plan]) if json else print(plan)
    elif json:
        with limit:
            result = prepared.run()
        json_lines([{"boolean": bool(result)}] if result.form == "ASK" else result.to_json())
    elif output:
        # A limit ends the process at once, so the answer is gathered in a file that cannot be left behind.
        with tempfile.TemporaryFile() as answer:
            with limit:
                prepared.write(answer, format)
            answer.seek(0)
            with replacing(output) as draft, draft.open("wb") as out:
                shutil.copyfileobj(answer, out)
    else:
        with limit:
            _print(prepared, format)


@app.command()
def update(
    source: Annotated[str, typer.Argument(metavar="TEXT|FILE", help="The update, or - for standard input.")],
    param: ParamOption = None,
    message: MessageOption = None,
    base: BaseOption = None,
    timeout: TimeoutOption = None,
    allow_host: AllowHostOption = None,
    store: StoreOption = None,
    endpoint: EndpointOption = None,
    update_endpoint: UpdateEndpointOption = None,
    json: JsonOption = False,
) -> None:
    """Run a SPARQL update, as one revision or not at all."""
    options: dict[str, Any] = {"params": _params(param), "message": message, "base": base}
    knowledge = writing(
        store, timeout=timeout, allow_hosts=allow_host, endpoint=endpoint, update_endpoint=update_endpoint
    )
    apply, source = (knowledge.apply_update, _standard_input()) if source == "-" else (knowledge.update, source)
    with limited_command(knowledge.settings.timeout, knowledge.settings.memory_mb):
        revision = apply(source, **options)
    if json:
        json_lines([revision])
    elif endpoint:
        note(str(revision))
    else:
        report_write(revision)


def _list(json: bool) -> None:
    from kg import KnowledgeGraph

    queries = KnowledgeGraph().queries()
    if json:
        json_lines(queries)
    else:
        table(("name", "parameters", "description"), [(q.name, ", ".join(q.params), q.description) for q in queries])


def _params(given: list[str] | None) -> dict[str, str]:
    params: dict[str, str] = {}
    for item in given or ():
        name, equals, value = item.partition("=")
        if not equals or name.strip() in params:
            raise InputError(f"--param takes NAME=TERM, once for each name; not {item!r}")
        params[name.strip()] = value
    return params


def _format(form: str, asked: str | None) -> str:
    if not asked:
        return "table" if form in ("SELECT", "ASK") else "ttl"
    return {"txt": "table", "text": "table", "srj": "json", "srx": "xml"}.get(asked.lower(), asked.lower())


def _standard_input() -> str:
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("standard input is not UTF-8 text") from None


class _Output(io.RawIOBase):
    """Standard output, where waiting for a slow reader such as a pager does not count as the query's time."""

    last = b"\n"

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.last = bytes(data[-1:]) or self.last
        with untimed(memory=False):
            return sys.stdout.buffer.write(data)


def _print(prepared: PreparedQuery, format: str) -> None:
    sys.stdout.flush()
    raw = _Output()
    with io.BufferedWriter(raw, 1 << 16) as out:
        prepared.write(cast(IO[bytes], out), format)
        out.flush()
        out.write(b"" if raw.last == b"\n" else b"\n")
