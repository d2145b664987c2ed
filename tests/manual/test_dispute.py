"""The dispute on the exports page, typed as it stands, with release 0.1.0's stored export."""

import re
import shutil
from pathlib import Path
from zipfile import ZipFile

from tests.manual.transcript import Window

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
    window, printed = Window(tmp_path), ""
    for command in typed:
        status, said = window.run(command)
        assert status == 0, said
        printed += said
    printed = " ".join(printed.split())
    shown = [" ".join(line.split()) for line in lines if not line.startswith("$ ")]
    assert len(shown) > 5
    assert [line for line in shown if line not in printed] == []
