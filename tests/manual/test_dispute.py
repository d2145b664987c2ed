"""The dispute on the exports page, typed as it stands, with release 0.1.0's stored export."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

ROOT = Path(__file__).parents[2]
RELEASE = ROOT / "tests/released/0.1.0"


def test_the_dispute_is_settled_with_only_the_file_and_the_public_key(tmp_path):
    shutil.copy(RELEASE / "export", tmp_path / "night.zip")
    with ZipFile(RELEASE / "floor.zip") as floor:
        (tmp_path / "checkpoint.1.pub").write_bytes(floor.read("keys/checkpoint.1.pub"))
    page = (ROOT / "docs/exports.md").read_text("utf-8")
    dispute = page.partition("## Settling a dispute")[2].partition("\n## ")[0]
    lines = "".join(re.findall(r"```console\n(.*?)```", dispute, re.DOTALL)).splitlines()
    typed = [line.removeprefix("$ ") for line in lines if line.startswith("$ ")]
    done = subprocess.run(
        ["sh", "-ec", "\n".join(typed)],
        cwd=tmp_path,
        env=os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"},
        capture_output=True,
        encoding="utf-8",
        timeout=240,
    )
    assert done.returncode == 0, done.stderr
    printed = " ".join(done.stdout.split())
    shown = [" ".join(line.split()) for line in lines if not line.startswith("$ ")]
    assert len(shown) > 5
    assert [line for line in shown if line not in printed] == []
