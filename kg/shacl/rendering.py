"""A report as terminal text, the W3C graph, JUnit XML and an HTML page."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from xml.etree import ElementTree

import polars as pl

from kg.shacl.causes import Cause
from kg.shacl.names import counted
from kg.shacl.report import LEVELS, Group, Report, fails
from kg.store import columns
from kg.store.terms import RDF, RDFS, SH, UNNAMED, Term, from_python, literal, local_name

_LISTED = 10
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def verdict(report: Report) -> str:
    """One line that says how the validation went."""
    found = ", ".join(counted(report.counts[level], level) for level in LEVELS if report.counts[level])
    busy = [each for each in report.checked if each.nodes]
    scope = f"{counted(len(busy), 'shape')} checked {counted(sum(each.nodes for each in busy), 'focus node')}"
    outcome = "Conforms" if report.conforms else f"{'Passes, with' if report.ok else 'Does not conform:'} {found}"
    return f"{outcome}. {scope}."


def remarks(report: Report, *, idle: bool = True) -> Iterator[str]:
    """What a reader must know even when the results go to another program."""
    yield from (f"Skipped {each}" for each in report.skipped)
    yield from report.notes
    unused = [each for each in report.checked if idle and not each.nodes]
    for each in unused[:_LISTED]:
        why = f"there are no {each.target}" if each.target else "it has no target"
        yield f"{each.name} checked no nodes: {why}."
    if len(unused) > _LISTED:
        yield f"{counted(len(unused) - _LISTED, 'more shape')} checked no nodes; the HTML report lists them all."


def findings(report: Report, groups: Iterable[Group], examples: int) -> Iterator[str]:
    """Lines for some groups, under the names of their shapes."""
    for name, together in groupby(groups, lambda group: group.name):
        yield name
        for group in together:
            yield f"  {counted(len(group), group.level)}: {group.message}"
            for example in report.examples(group, examples):
                parts = [_labelled(example.focus, example.label), example.path]
                parts += [example.value and _labelled(example.value, example.value_label), example.message]
                yield "    " + "  ".join(filter(None, parts))
                yield from _causes(example.causes, "      ")
            if len(group) > examples > 0:
                yield f"    and {len(group) - examples:,} more"
        yield ""


def _labelled(name: str, label: str | None) -> str:
    return f"{name} ({' '.join(label.split())[:80]})" if label else name


def _causes(causes: Iterable[Cause], margin: str) -> Iterator[str]:
    for cause in causes:
        yield f"{margin}↳ {cause.text}"
        yield from _causes(cause.causes, margin + "  ")


def text(report: Report, examples: int) -> str:
    lines = list(findings(report, report.groups, examples))
    if busy := sorted((each for each in report.checked if each.nodes), key=lambda each: -each.nodes):
        width = len(f"{busy[0].nodes:,}")
        lines += ["Nodes checked", *(f"  {each.nodes:>{width},}  {each.name}" for each in busy), ""]
    if noted := list(remarks(report)):
        lines += [*noted, ""]
    return "\n".join([*lines, verdict(report), ""])


def quads(report: Report) -> Iterator[pl.DataFrame]:
    """The W3C validation report as quad frames. Notes become comments on it."""
    root, graph = "_:report", report.names.shapes.graph
    yield columns.quad_frame(
        [
            (root, RDF.type, SH.ValidationReport),
            (root, SH.conforms, from_python(report.conforms)),
            *(
                (root, RDFS.comment, literal(note))
                for note in (*report.notes, *(f"Skipped {s}" for s in report.skipped))
            ),
            *(triple for path in {group.path for group in report.groups} if path for triple in graph.closure(path)),
        ]
    )
    for number, group in enumerate(report.groups):
        rows = group.rows.with_columns(node=pl.format(f"_:result{number}x{{}}", pl.int_range(pl.len())))
        stated = pl.concat_list(*map(pl.lit, group.messages or (literal(group.message),)))
        own = pl.col("messages") if "messages" in rows.columns else pl.lit(None, pl.List(pl.String))
        rows = rows.with_columns(messages=pl.when(own.list.len() > 0).then(own).otherwise(stated))
        fields: dict[Term, pl.Expr] = {
            RDF.type: pl.lit(SH.ValidationResult),
            SH.focusNode: pl.col("focus"),
            SH.resultPath: pl.col("path"),
            SH.value: pl.col("value"),
            SH.resultSeverity: pl.lit(group.severity),
            SH.sourceShape: pl.lit(group.shape),
            SH.sourceConstraintComponent: pl.lit(group.component),
            SH.sourceConstraint: pl.lit(group.source, pl.String),
        }
        parts = [rows.select(s="node", p=pl.lit(predicate), o=value) for predicate, value in fields.items()]
        parts.append(rows.select(s="node", p=pl.lit(SH.resultMessage), o="messages").explode("o"))
        parts.append(rows.select(s=pl.lit(root), p=pl.lit(SH.result), o="node"))
        yield pl.concat(parts).drop_nulls().with_columns(g=pl.lit(UNNAMED))


def turtle(report: Report) -> str:
    from kg.store.formats import serialize

    return b"".join(serialize(pl.concat(quads(report)), "ttl", report.names.prefixes)).decode()


def junit(report: Report, examples: int) -> str:
    """A test case for each shape: failed, passed, or skipped if it is ill-formed or checked nothing."""
    suite = ElementTree.Element("testsuite", name="SHACL")

    def case(name: str) -> ElementTree.Element:
        return ElementTree.SubElement(suite, "testcase", classname="SHACL", name=name)

    # A shape that several others share is reported with the first that checked any node.
    remaining = list(report.groups)
    cases = [(each.name, set(each.family), each.nodes) for each in report.checked]
    for name, family, nodes in [*cases, *((group.name, {group.shape}, None) for group in report.groups)]:
        groups = [group for group in remaining if group.shape in family and nodes != 0]
        remaining = [group for group in remaining if group not in groups]
        if nodes == 0:
            ElementTree.SubElement(case(name), "skipped", message="checked no nodes")
        elif groups or nodes:
            _fill(case(name), report, groups, examples)
    for each in report.skipped:
        ElementTree.SubElement(case(each.shape), "skipped", message=each.reason)
    counts = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
    suite.attrib |= {name: str(len(suite.findall(path))) for name, path in counts.items()}
    ElementTree.SubElement(suite, "system-out").text = "\n".join([*report.notes, verdict(report)])
    root = ElementTree.Element("testsuites", suite.attrib)
    root.append(suite)
    ElementTree.indent(root)
    return (
        '<?xml version="1.0" encoding="utf-8"?>\n'
        + _NOT_XML.sub("\ufffd", ElementTree.tostring(root, "unicode"))
        + "\n"
    )


def _fill(case: ElementTree.Element, report: Report, groups: list[Group], examples: int) -> None:
    if failed := [group for group in groups if fails(group.severity, report.fail_on)]:
        message = f"{counted(sum(map(len, failed)), 'result')}: {failed[0].name}: {failed[0].message}"
        failure = ElementTree.SubElement(case, "failure", message=message, type=local_name(failed[0].component))
        failure.text = "\n".join(findings(report, failed, examples))
    if others := [group for group in groups if group not in failed]:
        ElementTree.SubElement(case, "system-out").text = "\n".join(findings(report, others, examples))


def html(report: Report, examples: int) -> str:
    from kg.pages import render

    return render(
        "shacl/report.html", title="Validation report", report=report, limit=examples, verdict=verdict(report)
    )
