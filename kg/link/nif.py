"""The NLP Interchange Format (NIF 2.0), read and written."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from kg.errors import InputError, KgError
from kg.link.results import LinkedDocument
from kg.store import terms
from kg.store.snapshot import Snapshot
from kg.store.terms import RDF, XSD, Namespace, from_python, iri, literal
from kg.text.annotation import OLT, Triple, document_node
from kg.text.documents import Document, Documents, OnError, read_documents

NIF = Namespace("http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#")
ITS = Namespace("http://www.w3.org/2005/11/its/rdf#")
PREFIXES = {"nif": str(NIF), "itsrdf": str(ITS)}
_RDF_SUFFIXES = {".ttl", ".nt", ".n3", ".nif", ".rdf", ".jsonld", ".trig", ".nq"}
_NOT_IN_GRAPH = "notInWiki"  # how GERBIL's corpora spell NIL
_CONTEXT = "nif:context"


def read_annotated(sources: Documents, on_error: OnError | None = None) -> Iterator[Document]:
    """`read_documents`, which also takes RDF files as NIF."""
    several = [sources] if isinstance(sources, str | os.PathLike | Document | Mapping) else sources
    for number, source in enumerate(several, 1):
        if isinstance(source, os.PathLike) and _RDF_SUFFIXES.intersection(Path(source).suffixes[-2:]):
            try:
                yield from nif_documents(_snapshot(Path(source)), str(source))
            except KgError as error:
                if on_error is None:
                    raise
                on_error(error)
        elif isinstance(source, str | Mapping):
            record = {"text": source} if isinstance(source, str) else source
            yield from read_documents({**record, "id": number} if record.get("id") is None else record, on_error)
        else:
            yield from read_documents([source], on_error)


def _snapshot(path: Path) -> Snapshot:
    from kg.store.formats import read_snapshot

    return read_snapshot(path, format="ttl" if ".nif" in path.suffixes[-1:] else None)


def nif_documents(snapshot: Snapshot, name: str) -> list[Document]:
    """A document for each context, whose `mentions` are the phrases that refer to it."""

    def values(predicate: str) -> dict[str, str]:
        return dict(snapshot.decode(snapshot.pairs(predicate)).sort("s", "o").iter_rows())

    texts, begins, ends, links = map(values, (NIF.isString, NIF.beginIndex, NIF.endIndex, ITS.taIdentRef))
    if not texts:
        raise InputError(
            f"{name}: an RDF file is read as NIF, but this one has no nif:isString; a graph goes after --data"
        )
    structure = snapshot.terms.ids([NIF.Sentence, NIF.Paragraph, NIF.Word, NIF.Title, NIF.Section])
    layout = set(snapshot.terms.decode(snapshot.match(p=RDF.type, o=structure)["s"])) - links.keys()
    mentions: dict[str, list[tuple[int, int, str | None]]] = {context: [] for context in texts}
    for node, context in values(NIF.referenceContext).items():
        if context in texts and node not in texts and node not in layout:
            try:
                start, end = (int(terms.lexical(offsets[node])) for offsets in (begins, ends))
            except KeyError, ValueError:
                raise InputError(f"{name}: {node} needs whole numbers as nif:beginIndex and nif:endIndex") from None
            link = links.get(node, "")
            known = terms.is_iri(link) and _NOT_IN_GRAPH not in link
            mentions[context].append((start, end, link[1:-1] if known else None))
    return [
        Document(
            context.strip("<>"),
            terms.lexical(text),
            {"mentions": sorted(mentions[context], key=lambda span: span[:2]), _CONTEXT: terms.is_iri(context)},
        )
        for context, text in texts.items()
    ]


def nif_triples(linked: LinkedDocument) -> Iterator[Triple]:
    """The context and its phrases. A context that was read from NIF keeps its IRI."""
    from_nif = linked.document.fields.get(_CONTEXT) is True and isinstance(linked.document.fields["mentions"], list)
    base = (linked.id if from_nif else document_node(linked.document)[1:-1]).partition("#")[0]
    context = iri(linked.id if from_nif else f"{base}#char=0,{len(linked.text)}")

    def string(node: str, kind: str, start: int, end: int) -> Iterator[Triple]:
        yield from ((node, RDF.type, name) for name in (NIF.String, NIF.RFC5147String, kind))
        yield node, NIF.beginIndex, literal(str(start), XSD.nonNegativeInteger)
        yield node, NIF.endIndex, literal(str(end), XSD.nonNegativeInteger)

    yield from string(context, NIF.Context, 0, len(linked.text))
    yield context, NIF.isString, literal(linked.text)
    if not from_nif:
        yield context, OLT.id, literal(linked.id)
    for mention in linked:
        node = iri(f"{base}#char={mention.start},{mention.end}")
        yield from string(node, NIF.Phrase, mention.start, mention.end)
        yield node, NIF.referenceContext, context
        yield node, NIF.anchorOf, literal(mention.text)
        if mention.iri:
            yield node, ITS.taIdentRef, iri(mention.iri)
            yield node, ITS.taConfidence, from_python(float(mention.score))
        if mention.status:
            yield node, OLT.status, mention.status.term
