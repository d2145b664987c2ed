"""Mistakes in `audit export` that are refused before any floor is opened."""

from typer.testing import CliRunner

from croupier_cli.main import build_app
from croupier_ops.errors import UsageError


def test_a_since_that_is_neither_a_file_nor_a_position_is_told_both_forms(tmp_path):
    options = "--since", "120", "--out", str(tmp_path / "part.zip"), "--data", str(tmp_path)
    error = CliRunner().invoke(build_app("audit"), ["audit", "export", *options]).exception
    assert isinstance(error, UsageError)
    assert str(error) == "--since 120 is no file, and no position such as ledger:120"
