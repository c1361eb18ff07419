"""Benchmark inputs, made once from the real data and kept in a cache folder."""

import gzip
import os
import shutil
import tarfile
from pathlib import Path

import pyoxigraph as ox

from kg.files import replacing

ROOT = Path(__file__).resolve().parents[1]
REAL = Path(os.environ.get("KG_DATA", ROOT.parent / "shared" / "data")).resolve()
CACHE = Path(os.environ.get("KG_BENCHMARK_CACHE", ROOT / ".benchmarks")).resolve()


def npg() -> Path:
    return unzipped(REAL / "graphs" / "npg.nt.gz")


def places() -> Path:
    return unzipped(REAL / "linking" / "places.ttl.gz")


def unzipped(archive: Path) -> Path:
    """A gzipped file of the real data, unpacked once."""
    path = _cached(archive.stem)
    if not path.exists():
        with replacing(path) as draft, gzip.open(archive) as source, draft.open("wb") as out:
            shutil.copyfileobj(source, out)
    return path


def university(triples: int) -> Path:
    """LUBM(1) repeated, each copy under another university's name, and cut off at the size asked for."""
    path = _cached(f"university-{triples}.nt")
    if not path.exists():
        text = gzip.decompress((REAL / "graphs" / "lubm1.ttl.gz").read_bytes())
        quads = ox.parse(text, ox.RdfFormat.TURTLE, base_iri="http://example.org/")
        lines = list(dict.fromkeys(f"{quad.triple} .\n" for quad in quads))
        with replacing(path) as draft, draft.open("w") as out:
            for copy, start in enumerate(range(0, triples, len(lines))):
                out.write("".join(lines[: triples - start]).replace("University0", f"University{copy}"))
    return path


def unpack(name: str) -> Path:
    folder = _cached(name.replace("/", "-").removesuffix(".tar.gz"))
    if not folder.exists():
        with tarfile.open(REAL / name) as archive:
            archive.extractall(folder, filter="data")
    return folder


def _cached(name: str) -> Path:
    CACHE.mkdir(parents=True, exist_ok=True)
    return CACHE / name
