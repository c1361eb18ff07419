"""A whole validation: targets, our engine, pySHACL where it is needed, and the report."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial

import polars as pl

from kg.errors import InputError
from kg.shacl import delegate
from kg.shacl.causes import Explainer
from kg.shacl.components import components
from kg.shacl.data import DataGraph
from kg.shacl.engine import Engine, Finding
from kg.shacl.model import Shape, Shapes
from kg.shacl.names import Names, counted, in_language
from kg.shacl.reader import read_shapes
from kg.shacl.report import LEVELS, Checked, Group, Report, level_named
from kg.shacl.wording import message_of
from kg.store import columns
from kg.store.prefixes import Prefixes
from kg.store.snapshot import Snapshot
from kg.store.terms import INFERRED, RDF, RDFS, SH, Term, local_name


def validate(
    data: Snapshot,
    shapes: Snapshot | Shapes | None = None,
    *,
    fail_on: str = "violation",
    skip_bad: bool = False,
    inferred: bool = False,
    language: str = "en",
    prefixes: Prefixes | None = None,
    timeout: float | None = None,
) -> Report:
    """Validate the default graph of `data` against shapes, by default those in `data` itself.

    `inferred` says that the data comes with its inferences, and lets every shape see what SHACL rules derive.
    `timeout` limits the seconds that pySHACL gets for shapes that use SHACL-AF.
    """
    level, data = level_named(fail_on), data.visible()
    if not isinstance(shapes, Shapes):
        shapes = read_shapes(shapes or data, skip_bad=skip_bad, prefixes=prefixes)
    names = Names(shapes, prefixes, language)
    derives = runs_all_rules(shapes, inferred)
    if derives:
        data = delegate.derive(data, shapes, timeout)
    foreign = delegate.delegated(shapes, rules=not derives)
    engine = Engine(DataGraph(data, shapes.classes), shapes)
    focus = {shape.node: engine.targets(shape) for shape in shapes.targeted}
    foreign = {node: why for node, why in foreign.items() if len(focus[node]) or shapes.graph.objects(node, SH.target)}
    groups = own_groups(engine, names, engine.findings(seed for seed in focus.items() if seed[0] not in foreign))
    if foreign:
        groups += foreign_groups(delegate.results(data, shapes, foreign, rules=not derives, timeout=timeout), names)
    checked = tuple(_checked(shapes, names, {node: len(nodes) for node, nodes in focus.items()}))
    notes = (*shapes.notes, *_notes(shapes, names, foreign, derives), *_unseen_hierarchy(data, names))
    if inferred and not derives and data.terms.id(INFERRED) not in data.graphs():
        notes += ("There were no inferences to see; `kg reason` turns reasoning on.",)
    return Report(in_order(groups), checked, shapes.skipped, notes, level, names, data)


def runs_all_rules(shapes: Shapes, inferred: bool) -> bool:
    """Whether the SHACL rules are to run before validation. Refuses an entailment that would be ignored."""
    regimes = set(shapes.graph.values_of(SH.entailment))
    if not inferred and (others := regimes - {SH.Rules, "<http://www.w3.org/ns/entailment/Simple>"}):
        raise InputError(f"the shapes ask for the entailment {min(others)}: turn reasoning on and use --inferred")
    return (inferred or SH.Rules in regimes) and any(shape.rules for shape in shapes)


def in_order(groups: Iterable[Group]) -> tuple[Group, ...]:
    return tuple(
        sorted(groups, key=lambda group: (LEVELS.index(group.level), group.name, group.component, group.message))
    )


def own_groups(engine: Engine, names: Names, findings: Iterable[Finding]) -> list[Group]:
    """The findings of our engine, as terms."""
    groups = []
    for finding in findings:
        shape, constraint, failures = finding.shape, finding.constraint, finding.failures
        rows = pl.DataFrame({"focus": engine.data.decode(failures.focus)})
        if failures.values is not None:
            rows = rows.with_columns(value=engine.data.decode(failures.values))
        if failures.details is not None:
            rows = rows.hstack(failures.details)
        if failures.excess is not None:
            rows = rows.with_columns(excess=pl.Series(failures.excess))
        message = message_of(shape, constraint, names)
        explain = partial(Explainer(engine, names).explain, constraint)
        group = _group(shape, constraint.component, constraint.source, rows, message, names)
        groups.append(replace(group, explain=explain, key=(group.key, constraint.identity)))
    return groups


def foreign_groups(results: pl.DataFrame, names: Names) -> list[Group]:
    """The results of pySHACL, grouped as ours are."""
    shapes, groups = names.shapes, []
    for (node, component, source), rows in results.group_by("shape", "component", "source"):
        severity = next(iter(shapes.graph.objects(node, SH.severity)), SH.Violation)
        path = shapes.graph.one(node, SH.path)
        messages = tuple(shapes.graph.objects(node, SH.message))
        shape = Shape(node, path and shapes.graph.path(path), path, severity=severity, messages=messages)
        rows = rows.select("focus", "value", "path", "messages")
        groups.append(_group(shape, component, source, rows, f"Fails {local_name(component)}", names))
    return groups


def _group(shape: Shape, component: Term, source: Term | None, rows: pl.DataFrame, message: str, names: Names) -> Group:
    rows = rows.with_columns(pl.lit(None, pl.String).alias(name) for name in {"value", "path"}.difference(rows.columns))
    rows = rows.with_columns(pl.col("path").fill_null(pl.lit(shape.path_node, pl.String)), message=pl.lit(message))
    if "messages" in rows.columns:
        if (rows["messages"].list.len() > 1).any():
            chosen = pl.Series(
                [in_language(each, names.language) if each else None for each in rows["messages"].to_list()]
            )
        else:
            chosen = rows["messages"].list.first()
        rows = rows.with_columns(message=columns.lexical(pl.lit(chosen)).fill_null(pl.lit(message)))
        message = rows["message"][0] if rows["message"].n_unique() == 1 else message
    return Group(
        shape=shape.node,
        name=names.shape(shape.node),
        component=component,
        severity=shape.severity,
        source=source,
        path=shape.path_node,
        path_text=names.path(shape.path, short=False) if shape.path else None,
        message=message,
        messages=shape.messages,
        key=(shape.node, component, source, shape.severity),
        rows=rows.sort("focus", "value", "path", "message"),
    )


def _checked(shapes: Shapes, names: Names, counts: Mapping[Term, int]) -> Iterator[Checked]:
    """Each shape with a target, then each that has constraints but neither a target nor a user."""
    graph = shapes.graph
    used = {node for shape in shapes for node in shape.references}
    used.update(graph.values_of(SH.condition), graph.values_of(SH.parameter), graph.values_of(SH.property))
    idle = [shape for shape in shapes if shape.constraints and shape.node not in used and shape.node not in counts]
    for shape in (*shapes.targeted, *idle):
        if shape.foreign and graph.objects(shape.node, SH.target):
            continue  # only pySHACL knows its focus nodes, and a note names it
        family = components([shape.node], lambda node: shapes[node].properties)
        target = "; ".join(target.describe(names) for target in shape.targets) or None
        nodes = counts.get(shape.node, 0)
        yield Checked(shape.node, names.shape(shape.node), target, nodes, tuple(n for each in family for n in each))


def _notes(shapes: Shapes, names: Names, foreign: Mapping[Term, str], derives: bool) -> Iterator[str]:
    for node, feature in foreign.items():
        alone = " Other shapes see what its rules derive only with --inferred." if feature == "sh:rule" else ""
        yield f"{names.shape(node)} uses SHACL-AF ({feature}), so pySHACL evaluated it on its own.{alone}"
    ruling = [shape.node for shape in shapes if shape.rules and (derives or shape.node not in foreign)]
    if ruling and derives:
        yield f"pySHACL ran the SHACL-AF rules of {counted(len(ruling), 'shape')} first; all shapes saw the outcome."
    elif ruling:
        others = f" and {len(ruling) - 1:,} more" if len(ruling) > 1 else ""
        yield (
            f"The SHACL-AF rules of {names.shape(ruling[0])}{others} derive nothing that their own shapes check, "
            "and were not run. With --inferred, pySHACL runs every rule first and all shapes see the outcome."
        )


def _unseen_hierarchy(data: Snapshot, names: Names) -> Iterator[str]:
    """A note if the data uses a class whose superclasses are stated only beside the shapes."""
    classes = data.terms.ids(names.shapes.subclasses).drop_nulls()
    unplaced = classes.filter(~classes.is_in(data.match(classes, RDFS.subClassOf)["s"].implode()))
    if used := sorted(data.terms.decode(data.match(None, RDF.type, unplaced)["o"].unique())):
        yield (
            f"Only the shapes say what {names.several(used)} {'is a subclass' if len(used) == 1 else 'are subclasses'} "
            "of, and SHACL reads the class hierarchy from the data; load that file too, or give it to --data."
        )
