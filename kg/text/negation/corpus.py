"""Labelled corpora to train and score on: SFU ReviewSP-NEG XML, brat as NUBes uses it, and our own JSON Lines."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from kg.errors import InputError, NotFoundError
from kg.text.documents import read_documents
from kg.text.negation.model import Negation
from kg.text.sentences import sentences
from kg.text.tokens import Span


@dataclass(frozen=True, slots=True)
class Example:
    """One labelled sentence. `tags` are parts of speech by start offset, where the corpus has them."""

    text: str
    negations: tuple[Negation, ...]
    group: str = ""
    tags: tuple[tuple[int, str], ...] = ()


def read_corpus(paths: Iterable[Path]) -> list[Example]:
    """The labelled sentences of files and folders. An example's group is the name of its file's folder."""
    readers = {".xml": _sfu, ".ann": _brat, ".jsonl": _json_lines}
    examples: list[Example] = []
    for path in paths:
        if not path.exists():
            raise NotFoundError(f"{path}: no such file or folder")
        files = [file for file in (sorted(path.rglob("[!.]*")) if path.is_dir() else [path]) if file.suffix in readers]
        if not files:
            raise InputError(
                f"{path}: expected .xml (SFU Review), .ann (brat) or .jsonl files; unpack an archive first"
            )
        for file in files:
            try:
                examples.extend(readers[file.suffix](file))
            except InputError:
                raise
            except (ElementTree.ParseError, OSError, KeyError, IndexError, TypeError, ValueError) as error:
                raise InputError(f"{file}: not a labelled corpus ({type(error).__name__}: {error})") from error
    return examples


def _sfu(file: Path) -> Iterator[Example]:
    for sentence in ElementTree.parse(file).iter("sentence"):
        text, spans, tags = "", {}, []
        for element in sentence.iter():
            if word := element.get("wd"):
                spans[element] = Span(len(text), len(text) + len(word))
                tags.append((len(text), element.get("pos", "")))
                text += word.replace("_", " ") + " "
        structures = (node for node in sentence.iter("neg_structure") if node.get("value") == "neg")
        negations = [found for node in structures if (found := _sfu_negation(node, spans))]
        yield Example(text, tuple(sorted(negations, key=lambda found: found.cue)), file.parent.name, tuple(tags))


def _sfu_negation(structure: ElementTree.Element, spans: dict[ElementTree.Element, Span]) -> Negation | None:
    def own(node: ElementTree.Element, tag: str) -> Iterator[ElementTree.Element]:
        for child in node:
            if child.tag == tag:
                yield child
            elif child.tag != "neg_structure":
                yield from own(child, tag)

    def extents(tag: str) -> list[Span]:
        words = ([spans[word] for word in node.iter() if word in spans] for node in own(structure, tag))
        return [_hull(part) for part in words if part]

    cue = extents("negexp")
    return Negation(tuple(cue), _hull(extents("scope") or cue), "negated") if cue else None


def _brat(file: Path) -> Iterator[Example]:
    text = file.with_suffix(".txt").read_bytes().decode("utf-8-sig")
    kinds, spans = {}, {}
    links: dict[tuple[str, str], list[str]] = defaultdict(list)
    for line in file.read_text("utf-8-sig").splitlines():
        name, _, rest = line.partition("\t")
        fields = rest.partition("\t")[0].split()
        if name.startswith("T"):
            kinds[name], spans[name] = fields[0], Span(int(fields[1]), int(fields[-1]))
        elif name.startswith("R"):
            kind = "scope" if fields[0].endswith("Scope") else fields[0]
            links[kind, fields[1].partition(":")[2]].append(fields[2].partition(":")[2])
    later_parts = {part for (kind, _), parts in links.items() if kind == "DiscMarker" for part in parts}
    negations = []
    for name, kind in kinds.items():
        if kind.endswith("Marker") and name not in later_parts:
            parts = [name, *links["DiscMarker", name]]
            cue = sorted(spans[part] for part in parts)
            scope = [spans[target] for part in parts for target in links["scope", part]]
            negations.append(Negation(tuple(cue), _hull(scope or cue), "negated" if kind[:3] == "Neg" else "uncertain"))
    return _by_sentence(text, negations, file.parent.name)


def _json_lines(file: Path) -> Iterator[Example]:
    for document in read_documents(file):
        negations = [_from_json(record, len(document.text)) for record in document.fields["negations"]]
        yield from _by_sentence(document.text, negations, file.parent.name)


def _from_json(record: dict[str, Any], length: int) -> Negation:
    negation = Negation(
        tuple(Span(*part) for part in record["cue"]), Span(*record["scope"]), record.get("status", "negated")
    )
    inside = all(0 <= span.start <= span.end <= length for span in (negation.cue[0], *negation.cue, negation.scope))
    if not inside or negation.status not in ("negated", "uncertain"):
        raise ValueError("a span lies outside its text, or a status is neither negated nor uncertain")
    return negation


def _by_sentence(text: str, negations: list[Negation], group: str) -> Iterator[Example]:
    for sentence in sentences(text):

        def moved(span: Span, sentence: Span = sentence) -> Span:
            return Span(max(span.start, sentence.start) - sentence.start, min(span.end, sentence.end) - sentence.start)

        inside = sorted((found for found in negations if sentence.covers(*found.cue[0])), key=lambda found: found.cue)
        shifted = (Negation(tuple(map(moved, found.cue)), moved(found.scope), found.status) for found in inside)
        yield Example(sentence.of(text), tuple(shifted), group)


def _hull(spans: list[Span]) -> Span:
    return Span(min(span.start for span in spans), max(span.end for span in spans))
