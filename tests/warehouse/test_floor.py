"""The manual's page on a real floor: an analyst's account, the commands and the queries."""

import re
from pathlib import Path

import duckdb

from tests.support.commands import croupier, croupier_json
from tests.support.waiting import wait_until

PAGE = (Path(__file__).parents[2] / "docs/warehouse.md").read_text("utf-8")
PASSWORD = "a long enough password\n"
WON = """
    SELECT sum(amount_cents) FROM (
        SELECT unnest(postings, recursive := true) FROM 'floor-data/*/ledger.hand_settled.parquet'
    ) WHERE account LIKE 'chips:%' OR account LIKE 'held:%'
"""


def test_an_analyst_reads_the_feed_alone_and_the_pages_queries_agree(floor, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    croupier("staff", "add", "warehouse", "--role", "analyst", data=floor.path, input=PASSWORD)
    afar = {f"CROUPIER_{name.upper()}": floor.address(name) for name in ("auditor", "wallet")}
    signed_in = croupier("staff", "sign-in", "warehouse", input=PASSWORD, **afar)
    afar["CROUPIER_TOKEN"] = signed_in.stdout.strip()
    croupier("demo", "--hands", "3", data=floor.path)
    assert "ROLE_NOT_ALLOWED" in croupier("audit", "hands", status=2, **afar).stderr

    def figures():
        croupier("feed", "parquet", "floor-data", **afar)
        queries = re.search(r"```sql\n(.*?);\n```", PAGE, re.DOTALL)[1].split(";")
        tables, balances, players = (duckdb.execute(query).fetchall() for query in queries)
        assert sum(cents for _, cents in balances) == 0
        assert sum(hands for _, hands, _ in tables) >= 6
        return [(sum(cents for _, cents in players),)] == duckdb.execute(WON).fetchall()

    wait_until(figures)
    croupier("audit", "export", "--format=parquet", "--out=floor-data", data=floor.path)
    gaps = "SELECT log FROM 'floor-data/*/*.parquet' GROUP BY log HAVING count(*) <> max(position)"
    assert duckdb.execute(gaps).fetchall() == []
    croupier("staff", "sign-out", **afar)
    assert croupier_json("audit", "verify", data=floor.path)["findings"] == []
