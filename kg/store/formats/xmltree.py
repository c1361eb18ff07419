"""XML of any size as a series of small trees. lxml deals with encodings, entities and line ends."""

import re
from collections.abc import Iterator
from typing import Any

from lxml import etree

from kg.errors import TooLargeError
from kg.store.formats.document import Document

type Element = Any
"""An lxml element. The library's type stubs get too much of it wrong to be used."""

_LIMITS = re.compile(r"Excessive depth|amplification|entity reference loop", re.I)
_POSITION = re.compile(r", line \d+, column \d+$")


def batches(document: Document, container: str) -> Iterator[Element]:
    """Copies of the root element, each with the next of its children. A root other than `container` comes whole.

    External entities and DTDs are never fetched.
    """
    parser: Any = etree.XMLPullParser(
        events=("start",),
        tag=container,
        resolve_entities="internal",  # type: ignore[arg-type]
        no_network=True,
        huge_tree=True,
        remove_comments=True,
        remove_pis=True,
    )
    roots: list[Element] = []

    def finished() -> Iterator[Element]:
        roots.extend(element for _, element in parser.read_events() if element.getparent() is None)
        if roots and len(roots[0]) > 1:
            batch = shell_of(roots[0])
            batch.extend(roots[0][:-1])  # the parser may still be inside the last child
            yield batch

    try:
        for chunk in document.source.chunks(document.advance):
            parser.feed(chunk)
            yield from finished()
        yield parser.close()
    except etree.XMLSyntaxError as error:
        yield from finished()
        cause = _POSITION.sub("", error.msg or "the file holds no XML")
        if _LIMITS.search(cause):
            reason = cause.partition(",")[0]
            raise TooLargeError(f"{document.source.name} is past the limit on nesting or entities: {reason}") from None
        if cause.startswith("Entity"):
            cause += " (external entities are never read)"
        raise document.error(error.lineno or 1, cause) from None


def shell_of(element: Element) -> Element:
    """A copy of an element with its attributes and namespaces, but no content."""
    return etree.Element(element.tag, dict(element.attrib), element.nsmap)
