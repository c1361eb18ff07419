"""Writing links into the store."""

import polars as pl

from kg.link.results import LinkedDocument
from kg.link.writing import EXTRACTOR, link_triples
from kg.store.snapshot import Snapshot
from kg.store.terms import PROV
from kg.store.transaction import Transaction
from kg.text.annotation import OA, PREFIXES, document_node, triple_frames


def save(transaction: Transaction, results: list[LinkedDocument]) -> None:
    """Linking a text again replaces its links, so that it never has two entities or two scores for one mention."""
    transaction.remove(_earlier(transaction.snapshot, [document_node(linked.document) for linked in results]))
    transaction.add(triple_frames(triple for linked in results for triple in link_triples(linked)))
    transaction.bind(PREFIXES)


def _earlier(snapshot: Snapshot, documents: list[str]) -> pl.DataFrame:
    """The quads of these documents' link annotations, and of the spans that no other annotation points to."""
    derived = snapshot.match(p=PROV.wasDerivedFrom, o=snapshot.terms.ids(documents).drop_nulls())["s"]
    ours = snapshot.match(derived, PROV.wasAttributedTo, f"<https://w3id.org/ontoloom/extractor/{EXTRACTOR}>")["s"]
    uses = snapshot.match(p=OA.hasTarget, o=snapshot.match(ours, OA.hasTarget)["o"].unique())
    targets = uses.filter(pl.col("s").is_in(ours.implode()).all().over("o"))["o"].unique()
    selectors = snapshot.match(targets, OA.hasSelector)["o"]
    return snapshot.decode(snapshot.match(pl.concat([ours, targets, selectors]).unique()))
