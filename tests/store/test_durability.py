"""Real kills, real refusals to write, and real neighbours."""

import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from kg import KnowledgeGraph

BATCH = 3000
WRITER = f"""
import itertools, sys
import polars as pl
from kg import KnowledgeGraph
graph = KnowledgeGraph(sys.argv[1])
def write():
    with graph.transaction() as transaction:
        subjects = [f"<urn:{{transaction.base.revision}}:{{n}}>" for n in range({BATCH})]
        transaction.add(pl.DataFrame({{"s": subjects, "p": "<urn:p>", "o": subjects, "g": ""}}))
    print(transaction.result.revision, flush=True)
"""


def start(store, program):
    return subprocess.Popen([sys.executable, "-c", WRITER + program, store], stdout=subprocess.PIPE, text=True)


def test_kill_9_loses_no_acknowledged_write_and_leaves_no_part(tmp_path):
    rng = random.Random(0)
    for _ in range(5):
        with start(tmp_path, "while True: write()") as writer:
            first = writer.stdout.readline()
            time.sleep(rng.random() / 10)
            writer.kill()
            acknowledged = int((first + writer.stdout.read()).split()[-1])
        with KnowledgeGraph(tmp_path) as survivor:
            assert survivor.store.revision in (acknowledged, acknowledged + 1)
            assert len(survivor) == survivor.store.revision * BATCH


FILL = """
from kg import StoreError
try:
    while True: write()
except StoreError as error:
    assert "nothing was changed" in str(error), error
    assert len(graph) == graph.store.revision * %d
"""


def test_a_file_that_cannot_grow_leaves_the_store_whole(tmp_path):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))"
    with start(tmp_path, limit + FILL % BATCH) as writer:
        acknowledged = int(writer.stdout.read().split()[-1])
    assert writer.returncode == 0
    survivor = KnowledgeGraph(tmp_path)
    assert len(survivor) == acknowledged * BATCH
    assert survivor.add(("<urn:a>", "<urn:b>", 1)).revision == acknowledged + 1


def test_a_full_disk_leaves_the_store_whole(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    private = ["unshare", "--mount", "--map-root-user", "sh", "-ec"]
    mount = f"mount -t tmpfs -o size=600k tmpfs '{disk}'"
    if sys.platform != "linux" or subprocess.run([*private, mount], capture_output=True).returncode:
        pytest.skip("mounting a small disk needs Linux namespaces")
    script = f"{mount}; \"$0\" -c \"$1\" '{disk}/store'; cp -r '{disk}/store' '{tmp_path}'"
    done = subprocess.run([*private, script, sys.executable, WRITER + FILL % BATCH], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert len(KnowledgeGraph(tmp_path / "store")) == int(done.stdout.split()[-1]) * BATCH


def test_processes_take_turns(tmp_path):
    writers = [start(tmp_path / "new", "for _ in range(8): write()") for _ in range(3)]
    revisions = sorted(int(line) for writer in writers for line in writer.communicate()[0].split())
    assert revisions == list(range(1, 25))
    assert len(KnowledgeGraph(tmp_path / "new")) == 24 * BATCH


@pytest.mark.parametrize("on_disk", [True, False])
def test_threads_lose_no_update(tmp_path, on_disk):
    knowledge = KnowledgeGraph(tmp_path if on_disk else None)

    def count(_):
        with knowledge.transaction():
            knowledge.add(("<urn:counter>", "<urn:saw>", len(knowledge)))
        return len(knowledge)

    with ThreadPoolExecutor(4) as threads:
        assert max(threads.map(count, range(60))) == 60
