"""Spelling out the owl:sameAs groups that a view keeps as links, for work that reads triples rather than queries."""

import polars as pl

from kg.errors import LimitError
from kg.reason.expansion import CROWDS
from kg.reason.inferences import size_limit
from kg.store.dictionary import INFERRED_ID
from kg.store.snapshot import Snapshot
from kg.store.terms import OWL


def spelt_out(view: Snapshot, limit: int | None = None) -> Snapshot:
    """A view in which each member of a crowd has its representative's triples. Too many raise `LimitError`."""
    links = view.match(g=CROWDS).select(leader="o", member="s")
    links = pl.concat([links, links.select("leader", member="leader").unique()])
    sizes, visible = links.group_by("leader").len("size"), view.visible()
    leaders = sizes["leader"]
    shared = pl.concat([visible.triples(s=leaders), visible.triples(o=leaders)]).unique()
    same = view.terms.id(OWL.sameAs)
    # One triple `leader sameAs leader` stands for all the pairs of a crowd.
    shared = shared.filter(pl.col("p") != same)
    shared = pl.concat([shared, sizes.select(s="leader", p=pl.lit(same, pl.UInt32), o="leader")])
    copies = [pl.col(end).replace_strict(leaders, sizes["size"], default=1, return_dtype=pl.Float64) for end in "so"]
    total = int(shared.select((copies[0] * copies[1]).sum()).item())
    if total > (most := size_limit(view, limit)):
        leader, size = sizes.sort("size").row(-1)
        raise LimitError(
            f"{size:,} resources are owl:sameAs {view.terms.term(leader)}, and spelling out what they share takes "
            f"{total:,} triples, more than the limit of {most:,} (KG_MAX_INFERRED)"
        )
    for end in "so":
        shared = shared.join(links, left_on=end, right_on="leader", how="left")
        shared = shared.with_columns(pl.coalesce("member", end).alias(end)).drop("member")
    members = links["member"].unique()
    values = members.filter(view.terms.decode(members).str.starts_with('"')).implode()
    shared = shared.filter(~pl.col("s").is_in(values), (pl.col("p") != same) | (pl.col("s") != pl.col("o")))
    known = pl.concat([visible.triples(s=members), visible.triples(o=members)])
    added = shared.join(known, on=["s", "p", "o"], how="anti").with_columns(g=pl.lit(INFERRED_ID, pl.UInt32))
    return view.changed(added, view.match(g=CROWDS))
