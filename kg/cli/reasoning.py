"""Commands for reasoning, proofs, checks, patterns and rules."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from kg import InputError, KnowledgeGraph
from kg.cli.options import AtOption, DataOption, JsonOption, MessageOption, StoreOption, reading, writing
from kg.cli.output import json_lines, note, printable, report_write, table

app = typer.Typer()
pattern = typer.Typer(help="Declare properties equivalent to property paths.", no_args_is_help=True)
rule = typer.Typer(help="Keep your own inference rules, written as SPARQL CONSTRUCT.", no_args_is_help=True)
app.add_typer(pattern, name="pattern")
app.add_typer(rule, name="rule")

PropertyArgument = Annotated[str, typer.Argument(metavar="PROPERTY", help="An IRI, or `related`, or `sameValue`.")]


@app.command()
def reason(
    profile: Annotated[
        str | None,
        typer.Option(metavar="owl-rl|rdfs|rules|off", help="What to infer with. Default: as before, else owl-rl."),
    ] = None,
    trivial: Annotated[
        bool | None, typer.Option("--trivial/--no-trivial", help="Include what holds of everything, like x sameAs x.")
    ] = None,
    status: Annotated[bool, typer.Option("--status", help="Only say how the store reasons now.")] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Also write the inferences alone to a file.")
    ] = None,
    store: StoreOption = None,
    data: DataOption = None,
    json: JsonOption = False,
) -> None:
    """Turn reasoning on or off. Queries and search then see the inferences, which follow every write."""
    if status and (profile or trivial is not None):
        raise InputError("--status changes nothing, so it takes no --profile or --trivial")
    graph = reading(store, data) if status or data else writing(store)
    found = graph.reasoning() if status else graph.reason(profile, trivial=trivial)
    if output:
        from kg.store.formats import write

        write(graph.inferences(), output, prefixes=graph.prefixes)
    if json:
        json_lines([found])
    elif found.profile == "off":
        print("reasoning is off")
    else:
        own = f" and {found.rules} of your own rules" if found.rules and found.profile != "rules" else ""
        print(f"reasoning with {found.profile}{own}: {found.inferred:,} inferred triples")


@app.command(context_settings={"ignore_unknown_options": True})  # so that the object may be a negative number
def why(
    subject: Annotated[str, typer.Argument(metavar="S", help="The subject: a full or prefixed IRI.")],
    predicate: Annotated[str, typer.Argument(metavar="P", help="The predicate; `a` is rdf:type.")],
    object: Annotated[str, typer.Argument(metavar="O", help="The object: an IRI, or a literal as in Turtle.")],
    at: AtOption = None,
    store: StoreOption = None,
    data: DataOption = None,
    json: JsonOption = False,
) -> None:
    """Show why a triple holds, down to asserted triples. Exits with 1 if it does not."""
    graph = reading(store, data)
    proof = graph.why(subject, predicate, object, at=at)
    if proof is None:
        note(f"{subject} {predicate} {object} is not asserted, and does not follow")
        _note_unknown(graph, at, subject, predicate, object)
        raise typer.Exit(1)
    if json:
        json_lines([proof])
    else:
        print(printable(proof))
    uses_rules = any(step.rule not in ("asserted", "pattern") for step in proof.steps())
    if any(step.rule.startswith("el-") for step in proof.steps()):
        note("only classification finds this; queries see it after `kg check --save`")
    elif uses_rules and not data and graph.reasoning_profile == "off":
        note("reasoning is off, so queries do not see this; `kg reason` turns it on")


@app.command()
def check(
    dl: Annotated[bool, typer.Option("--dl", help="Also run HermiT, for all of OWL 2 DL. Needs Java.")] = False,
    timeout: Annotated[float, typer.Option(metavar="S", min=0.001, help="How long HermiT may take in all.")] = 300,
    limit: Annotated[int, typer.Option(metavar="N", min=1, help="The most findings to print as text.")] = 50,
    save: Annotated[
        bool, typer.Option("--save", help="Keep the class hierarchy in the graph ol:classification.")
    ] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write the class hierarchy to a file.")
    ] = None,
    at: AtOption = None,
    store: StoreOption = None,
    data: DataOption = None,
    json: JsonOption = False,
) -> None:
    """Find contradictions and unsatisfiable classes, each with its axioms. Exits with 1 if there are any."""
    if save and (data or at is not None):
        raise InputError("--save writes to the store as it is now; with --data or --at, use --output FILE")
    graph = reading(store, data)
    report = graph.check(dl=dl, timeout=timeout, at=at)
    if json:
        json_lines(report)
        note(report.summary())
    else:
        for finding in report.findings[:limit]:
            print(printable(finding), end="\n\n", flush=True)
        if (more := len(report.findings) - limit) > 0:
            print(f"… and {more:,} more; raise --limit, or use --json\n")
        print(printable(report.summary()))
    if (save or output) and not report.is_classified:
        note("the class hierarchy was not saved, as the check did not end with one")
    elif save:
        report_write(graph.save_classification(report))
    if output and report.is_classified:
        from kg.store.formats import write

        write(report.classification(), output, prefixes=graph.prefixes)
    if not report.ok:
        raise typer.Exit(1 if report.findings else 3)


@pattern.command("add")
def pattern_add(
    property: PropertyArgument,
    path: Annotated[str, typer.Argument(metavar="PATH", help="A SPARQL property path; for sameValue, a property.")],
    message: MessageOption = None,
    store: StoreOption = None,
) -> None:
    """Let queries on a property also find what a path connects."""
    graph = writing(store)
    added = graph.pattern_add(property, path, message=message)
    note(f"{graph.prefixes.shorten(added.property)} now also matches {added.shown(graph.prefixes.shorten)}")


@pattern.command("remove")
def pattern_remove(
    property: PropertyArgument,
    path: Annotated[str | None, typer.Argument(metavar="[PATH]", help="Only the pattern with this path.")] = None,
    message: MessageOption = None,
    store: StoreOption = None,
) -> None:
    """Remove a property's patterns."""
    graph = reading(store)
    for gone in graph.pattern_remove(property, path, message=message):
        note(f"{graph.prefixes.shorten(gone.property)} no longer matches {gone.shown(graph.prefixes.shorten)}")


@pattern.command("list")
def pattern_list(
    at: AtOption = None, store: StoreOption = None, data: DataOption = None, json: JsonOption = False
) -> None:
    """List the patterns."""
    graph = reading(store, data)
    found, shorten = graph.pattern_list(at), graph.prefixes.shorten
    if json:
        json_lines(found)
    elif found:
        table(("property", "path"), [(shorten(one.property), one.shown(shorten)) for one in found])
    else:
        note("there are no patterns; `kg pattern add` makes one")


@pattern.command()
def expand(
    source: Annotated[str, typer.Argument(metavar="TEXT|FILE|NAME|PROPERTY", help="A query, or a pattern's property.")],
    at: AtOption = None,
    store: StoreOption = None,
    data: DataOption = None,
) -> None:
    """Print a query with its patterns spelt out, as plain SPARQL for any endpoint."""
    graph = reading(store, data)
    names = {name: one.property for one in graph.pattern_list(at) for name in one.names(graph.prefixes.shorten)}
    text = f"SELECT ?s ?o {{ ?s {names[source]} ?o }}" if source in names else graph.query_text(source)
    print(graph.pattern_expand(text, at))


@rule.command("add")
def rule_add(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The rule's name. With a file alone, the file's name.")],
    source: Annotated[
        str | None, typer.Argument(metavar="[TEXT|FILE]", help="A CONSTRUCT query, or - for standard input.")
    ] = None,
    message: MessageOption = None,
    store: StoreOption = None,
) -> None:
    """Add a rule, or replace the one of that name."""
    if source is None and not Path(name).is_file():
        raise InputError("give a name and a CONSTRUCT query, or a file that holds one")
    graph = writing(store)
    text = sys.stdin.read() if source == "-" else graph.query_text(source or name)
    added = graph.rule_add(name if source else Path(name).stem, text, message=message)
    status = graph.reasoning()
    if status.profile == "off":
        note(f"added the rule {added.name}; reasoning is off, and `kg reason` turns it on")
    else:
        note(f"added the rule {added.name}; there are now {status.inferred:,} inferred triples")


@rule.command("remove")
def rule_remove(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The rule's name.")],
    message: MessageOption = None,
    store: StoreOption = None,
) -> None:
    """Remove a rule, and what only it inferred."""
    report_write(reading(store).rule_remove(name, message=message))


@rule.command("list")
def rule_list(
    at: AtOption = None, store: StoreOption = None, data: DataOption = None, json: JsonOption = False
) -> None:
    """Print the rules."""
    graph = reading(store, data)
    found = graph.rule_list(at)
    if json:
        json_lines(found)
    elif found:
        print(printable("\n\n".join(f"# {one.name}\n{one.shown(graph.prefixes.shorten)}" for one in found)))
    else:
        note("there are no rules; `kg rule add` makes one")


def _note_unknown(graph: KnowledgeGraph, at: int | None, *given: str) -> None:
    """Point at the likely slip: a term that the graph does not have at all."""
    terms = graph.snapshot(at).terms
    if unknown := [text for text in given if text != "a" and terms.id(graph.term(text)) is None]:
        note(f"no triple mentions {' or '.join(unknown)}")
