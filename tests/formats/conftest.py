import pyoxigraph as ox
import pytest


def _canonical(rows):
    text = "".join(" ".join(row) + " .\n" for row in rows)
    dataset = ox.Dataset(ox.parse(text, ox.RdfFormat.N_QUADS))
    dataset.canonicalize(ox.CanonicalizationAlgorithm.UNSTABLE)
    return sorted(map(str, dataset))


@pytest.fixture(scope="session")
def canonical():
    """The quads of a frame with pyoxigraph's canonical blank node labels: equal exactly for isomorphic frames."""
    return lambda frame: _canonical(frame.iter_rows())
