import os
import subprocess
import sys
from pathlib import Path

ULTRASOUND = Path(__file__).parents[2] / "ontologies" / "ultrasound"


def test_the_recipe_gives_the_shipped_ultrasound_module(unpack, tmp_path):
    for archive in ("uberon-modules", "doid", "obo-27", "mmo-cmo"):
        for file in unpack(f"ontologies/{archive}.tar.gz").iterdir():
            (tmp_path / file.name).symlink_to(file)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = ["sh", ULTRASOUND / "recipe" / "build.sh", tmp_path, tmp_path / "built.ttl"]
    done = subprocess.run(command, env=os.environ | {"PATH": path}, capture_output=True, text=True, check=True)
    assert "warning" not in done.stderr
    assert (tmp_path / "built.ttl").read_bytes() == (ULTRASOUND / "reused.ttl").read_bytes()
