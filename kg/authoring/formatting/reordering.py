"""Formatting the syntaxes that say more than their triples do. Their own parts are put in order; none is rebuilt."""

import json
import re
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from lxml import etree

from kg.authoring.formatting.blocks import banners, is_generated
from kg.authoring.outline import xml_root
from kg.store.formats import LossError
from kg.store.formats.document import Document
from kg.store.formats.obo.vocabulary import STANZA_TYPES
from kg.store.formats.obo.writer import TAG_ORDER
from kg.store.formats.owl.functional import FunctionalParser
from kg.store.formats.owl.writer import place_of
from kg.store.formats.xmltree import Element

_OFN_TOKEN = re.compile(
    r'\#[^\r\n]*|"(?:[^"\\]|\\.)*+"(?:\s*@[\w-]+|\s*\^\^\s*(?:<[^>]*>|[^\s()]+))?|<[^<>]*>|[()]|[^\s()<"]+', re.S
)
_OWLXML_ORDER = ("Prefix", "Import", "Annotation", "Declaration")

_Clause = tuple[str, str, tuple[str, ...]]
"""Tag, value, and the comment lines before it."""


@dataclass
class _Stanza:
    heading: str = ""
    above: list[str] = field(default_factory=list)
    clauses: list[_Clause] = field(default_factory=list)

    @property
    def kind(self) -> str:
        return self.heading[1:].partition("]")[0]

    def place(self) -> tuple[int, str]:
        name = next((value.split()[0] for tag, value, _ in self.clauses if tag == "id" and value), "")
        return list(STANZA_TYPES).index(self.kind), name

    def text(self) -> str:
        clauses = sorted(self.clauses, key=self._clause_place)
        lines = [line for tag, value, above in clauses for line in (*above, f"{tag}: {value}".rstrip(" "))]
        return "\n".join(filter(None, [*self.above, self.heading, *lines]))

    def _clause_place(self, clause: _Clause) -> tuple[float, str, str]:
        tag, value, _ = clause
        rank = -1 if tag == "id" else TAG_ORDER.get(tag, TAG_ORDER["is_a"] - 0.5)
        # The first xref of a relation is its identifier, and the header's remarks are read as one text.
        if not self.heading or (tag, self.kind) == ("xref", "Typedef"):
            return rank, tag, ""
        is_genus = tag == "intersection_of" and len(re.split("[!{]", value)[0].split()) == 1
        return rank, tag, f"{not is_genus:d}{value.casefold()}\0{value}"


def format_obo(document: Document) -> str:
    """Stanzas by kind and id, and clauses in the order that the OBO format recommends."""
    stanzas, comments = [_Stanza()], list[str]()
    for line in filter(None, (line.strip(" \t") for line in re.split(r"\r\n?|\n", document.text()))):
        if line.startswith("!"):
            comments.append(line)
            continue
        if line.startswith("["):
            stanzas.append(_Stanza(line, comments))
        else:
            tag, _, value = line.partition(":")
            if len(stanzas) == 1 and not stanzas[0].clauses:
                stanzas[0].above, comments = comments, []
            stanzas[-1].clauses.append((tag.strip(), value.strip(" \t"), tuple(comments)))
        comments = []
    texts = [stanza.text() for stanza in (stanzas[0], *sorted(stanzas[1:], key=_Stanza.place))]
    return "\n\n".join(filter(None, [*texts, "\n".join(comments)])) + "\n"


def format_functional(document: Document) -> str:
    """One axiom a line, with those of each entity together."""
    text = document.text()
    head: list[str] = []
    axioms: list[tuple[str, list[str]]] = []
    comments: list[str] = []
    words: list[str] = []
    depth, end, inside, generated = 0, 0, False, banners(text)
    for match in _OFN_TOKEN.finditer(text):
        token = match[0]
        if token.startswith("#"):
            ends_axiom = axioms and not words and "\n" not in text[end : match.start()]
            if match.start() not in generated and not is_generated(token):
                (axioms[-1][1] if ends_axiom else comments).append(token.rstrip())
            continue
        depth, end = depth + (token == "(") - (token == ")"), match.end()
        words.append(token)
        if words == ["Ontology", "("]:
            head, comments, words, inside = [*head, "", *comments, "Ontology("], [], [], True
        elif inside and len(words) == 1 and ":" in token:
            head[-1] += words.pop() if head[-1] == "Ontology(" else f"\n{words.pop()}"
        elif token == ")" and depth == inside:
            if inside:
                axioms.append((_one_line(words), comments))
            else:
                head += [*comments, "".join(words)]
            comments, words = [], []
    nodes = list(FunctionalParser(document, {}).axioms(text))[1:]
    if len(nodes) != len(axioms) or not inside:
        raise LossError(f"{document.source.name} is unchanged: only a file of one Ontology(…) can be formatted")
    entries = sorted((place_of(node), *axiom) for node, axiom in zip(nodes, axioms, strict=True))
    groups = [
        "\n".join(line for _, axiom, above in group for line in (*above, axiom))
        for _, group in groupby(entries, lambda entry: entry[0])
    ]
    return "\n\n".join(["\n".join(head).strip(), *groups, "\n".join([*comments, ")"])]) + "\n"


def _one_line(words: list[str]) -> str:
    return words[0] + "".join(
        word if (word == "(" and previous.isalpha()) or word == ")" or previous == "(" else f" {word}"
        for previous, word in pairwise(words)
    )


def format_owlxml(document: Document) -> str:
    """Axioms by kind and text, indented evenly."""
    root = xml_root(b"".join(document.source.chunks()))
    etree.indent(root, "    ")
    above: dict[Element, list[Element]] = {}
    waiting: list[Element] = []
    for node in root:
        waiting.append(node)
        if isinstance(node.tag, str):
            above[node], waiting = waiting, []

    def place(element: Element) -> tuple[int, bytes]:
        name = etree.QName(element).localname
        rank = _OWLXML_ORDER.index(name) if name in _OWLXML_ORDER else len(_OWLXML_ORDER)
        return rank, etree.tostring(element, with_tail=False)

    root[:] = [*(node for element in sorted(above, key=place) for node in above[element]), *waiting]
    etree.indent(root, "    ")
    nodes = [*reversed(list(root.itersiblings(preceding=True))), root, *root.itersiblings()]
    texts = [etree.tostring(node, encoding="unicode", with_tail=False) for node in nodes]
    return "\n".join(['<?xml version="1.0" encoding="utf-8"?>', *texts, ""])


def format_jsonld(document: Document) -> str:
    """Nodes by `@id` and keys in order, under the context as it is written."""

    def distinct(pairs: list[tuple[str, object]]) -> dict[str, object]:
        if repeated := [
            key for (key, _), (other, _) in pairwise(sorted(pairs, key=lambda pair: pair[0])) if key == other
        ]:
            raise LossError(f"{document.source.name} is unchanged: an object has the key {repeated[0]} twice")
        return dict(pairs)

    data = json.loads(document.text(), object_pairs_hook=distinct)
    nodes = data.get("@graph") if isinstance(data, dict) else data
    if isinstance(nodes, list):
        nodes.sort(key=lambda node: str(node.get("@id", "~")) if isinstance(node, dict) else "~")
    return json.dumps(data, indent=2, sort_keys=True, ensure_ascii=False) + "\n"
