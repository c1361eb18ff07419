"""Timing whole processes and calls, installing peers, and collecting rows."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks import data

TOKEN = "benchmark"
KG = (sys.executable, "-m", "kg")

# A child's peak memory starts from its parent's size, so a small process stands between.
_METER = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[2:]).pid, 0)
open(sys.argv[1], "w").write(f"{time.perf_counter() - start} {usage.ru_maxrss}")
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Run:
    """Wall-clock time, and for a process its peak memory and output. `stopped` says that it ran out of time."""

    seconds: float
    megabytes: float | None = None
    stdout: str = ""
    stopped: bool = False

    def __str__(self) -> str:
        time = f"{self.seconds:.3g} s" if 1 <= self.seconds < 999 else f"{self.seconds * 1000:.3g} ms"
        time = f"{self.seconds:,.0f} s" if self.seconds >= 999 else time
        return ("over " if self.stopped else "") + time + (f", {self.megabytes:,.0f} MB" if self.megabytes else "")


@dataclass
class Bench:
    """What a benchmark's `run` is given. `scratch` is an empty folder, removed afterwards."""

    scratch: Path
    large: bool = False
    rows: list[tuple[str, str, str, str, str]] = field(default_factory=list)
    data: Path = data.REAL

    def row(
        self,
        job: str,
        ours: Run | str,
        peer: str = "",
        theirs: Run | str = "",
        *,
        target: str | float = "",
        met: bool | None = None,
    ) -> None:
        """Record a result. A numeric `target` is the least speed-up wanted; a worded one needs `met`."""
        ratio = ""
        if isinstance(ours, Run) and isinstance(theirs, Run):
            times = theirs.seconds / ours.seconds
            ratio = ("over " if theirs.stopped else "") + (f"{times:,.0f}x" if times >= 10 else f"{times:.2g}x")
            if not isinstance(target, str):
                target, met = f"{target:g}x", times >= target
        verdict = {True: ": met", False: ": **missed**", None: ""}[met]
        self.rows.append((job, str(ours), f"{peer} {theirs}".strip(), ratio, f"{target}{verdict}"))
        print(" | ".join(self.rows[-1]), flush=True)

    def process(
        self,
        *command: object,
        exits: tuple[int, ...] = (0,),
        timeout: float = 900,
        repeat: int = 1,
        before: Callable[[], object] | None = None,
        env: Mapping[str, str] | None = None,
    ) -> Run:
        """Run a command in `scratch`; the median of `repeat` runs, each after `before`."""
        runs = []
        for _ in range(repeat):
            if before:
                before()
            runs.append(self._process([str(part) for part in command], exits, timeout, env or {}))
        return sorted(runs, key=lambda run: run.seconds)[(repeat - 1) // 2]

    def kg(self, *arguments: object, exits: tuple[int, ...] = (0,), repeat: int = 1) -> Run:
        """Run `kg` as a whole process."""
        return self.process(*KG, *arguments, exits=exits, repeat=repeat)

    def clock(self, call: Callable[[], object], repeat: int = 5) -> Run:
        """The median time of a call in this process."""
        times = []
        for _ in range(repeat):
            start = time.perf_counter()
            call()
            times.append(time.perf_counter() - start)
        return Run(statistics.median(times))

    def peer(self, name: str, *requirements: str) -> Path:
        """The Python of an environment that holds only a peer. It is kept for later runs."""
        folder = data.CACHE / "peers" / name
        python, done = folder / "bin" / "python", folder / "installed"
        wanted = requirements or (name,)
        if not done.exists() or done.read_text() != " ".join(wanted):
            venv.create(folder, with_pip=True, clear=True)
            subprocess.run([python, "-m", "pip", "install", "-qq", *wanted], check=True)
            done.write_text(" ".join(wanted))
        return python

    def npg(self) -> Path:
        """The National Portrait Gallery graph as plain N-Triples: 1,309,912 triples."""
        return data.npg()

    def university(self, triples: int) -> Path:
        """About that many triples of a university graph as N-Triples, without its ontology."""
        return data.university(triples)

    def unpack(self, name: str) -> Path:
        """The folder that an archive of the real data unpacks to."""
        return data.unpack(name)

    @contextmanager
    def server(self, *arguments: object) -> Iterator[int]:
        """`kg serve` on a free loopback port, which it gives. Its token is `TOKEN`."""
        command = [*KG, "serve", "--port", "0", *map(str, arguments)]
        environment = os.environ | {"KG_TOKEN": TOKEN}
        with subprocess.Popen(command, cwd=self.scratch, env=environment, stderr=subprocess.PIPE, text=True) as server:
            try:
                assert server.stderr
                address = next(line for line in server.stderr if "http://" in line)
                yield int(address.rpartition(":")[2].strip("/\n"))
            finally:
                server.terminate()

    def _process(self, command: list[str], exits: tuple[int, ...], timeout: float, env: Mapping[str, str]) -> Run:
        with tempfile.NamedTemporaryFile("r") as meter:
            metered = [sys.executable, "-S", "-c", _METER, meter.name, *command]
            child = subprocess.Popen(
                metered,
                cwd=self.scratch,
                env={**os.environ, **env},
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
                start_new_session=True,
            )
            try:
                out, errors = child.communicate(timeout=timeout)
            except subprocess.TimeoutExpired:
                return Run(timeout, stopped=True)
            finally:
                if child.poll() is None:
                    os.killpg(child.pid, 9)
                    child.wait()
            if child.returncode not in exits:
                raise RuntimeError(f"{' '.join(command)[:300]} ended with {child.returncode}:\n{errors[-2000:]}")
            seconds, peak = map(float, meter.read().split())
        return Run(seconds, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024), out)


def folder_megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6
