"""Install spaCy's small English model into the environment of the Python that runs this script.

The model is not on PyPI, so it cannot be an ordinary dependency. spaCy's own download is tried first; where that
is out of reach, conda-forge's build of the same model is unpacked with whichever conda client is on the PATH.
"""

import importlib.util
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from importlib.metadata import version
from pathlib import Path

MODEL = "en_core_web_sm"
CONDA_CLIENTS = ("micromamba", "mamba", "conda")
TIMEOUT_SECONDS = 300


def succeeds(command: list[str]) -> bool:
    """Run a command quietly; when it fails, show the last thing that it said."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        print(f"{Path(command[0]).name} gave no answer in {TIMEOUT_SECONDS} s.", file=sys.stderr)
        return False
    if done.returncode:
        said = (done.stderr or done.stdout).strip().splitlines() or ["no message"]
        print(f"{Path(command[0]).name} failed: {said[-1][:200]}", file=sys.stderr)
    return done.returncode == 0


def from_spacy() -> bool:
    """Let spaCy fetch the model that fits its version."""
    return succeeds([sys.executable, "-m", "spacy", "download", MODEL])


def from_conda_forge() -> bool:
    """Unpack conda-forge's package in a scratch prefix and copy the model, which is pure data, from there."""
    client = next(filter(None, map(shutil.which, CONDA_CLIENTS)), None)
    if client is None:
        return False
    series = ".".join(version("spacy").split(".")[:2])
    with tempfile.TemporaryDirectory() as scratch:
        prefix = Path(scratch, "model")
        channel = ["--override-channels", "--channel", "conda-forge"]
        package = f"spacy-model-{MODEL}={series}"
        if not succeeds([client, "create", "--yes", "--prefix", str(prefix), *channel, "--no-deps", package]):
            return False
        source = next(prefix.rglob(f"{MODEL}/__init__.py")).parent.parent
        for folder in source.glob(f"{MODEL}*"):
            shutil.copytree(folder, Path(sysconfig.get_path("purelib"), folder.name), dirs_exist_ok=True)
    return True


def main() -> int:
    """Install the model unless it is there; return the exit code."""
    if importlib.util.find_spec(MODEL):
        return 0
    if not importlib.util.find_spec("spacy"):
        print("spaCy is not installed. Run: pip install 'ontoloom[requirements]'", file=sys.stderr)
        return 1
    if from_spacy() or from_conda_forge():
        print(f"Installed {MODEL}.", file=sys.stderr)
        return 0
    print(
        f"Could not install {MODEL}: neither `python -m spacy download {MODEL}` nor conda-forge "
        f"(through {', '.join(CONDA_CLIENTS)}) worked. Only `kg requirements` needs it.",
        file=sys.stderr,
    )
    return 1


if __name__ == "__main__":
    sys.exit(main())
