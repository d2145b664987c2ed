"""python rake.py DIR: what the house took at each cash table, by showdowns and by the ledger."""

import sys

import duckdb

QUERY = """
    WITH played AS (
        SELECT table_id, count(*) AS hands, sum(showdown.house_cents) AS cents
        FROM read_parquet($folder || '/*/table.showdown.parquet')
        WHERE tournament_id = '' GROUP BY table_id
    ), postings AS (
        SELECT table_id, unnest(postings, recursive := true)
        FROM read_parquet($folder || '/*/ledger.hand_settled.parquet')
    ), posted AS (
        SELECT table_id, sum(amount_cents) AS cents FROM postings
        WHERE account LIKE 'house:%' AND account NOT LIKE 'house:jackpot%' GROUP BY table_id
    )
    SELECT table_id, hands, played.cents, coalesce(posted.cents, 0)
    FROM played LEFT JOIN posted USING (table_id) ORDER BY table_id
"""

if __name__ == "__main__":
    line = "{:<24} {:>8} {:>14} {:>14}".format
    print(line("table", "hands", "cents at table", "in the ledger"))
    for row in duckdb.execute(QUERY, {"folder": sys.argv[1]}).fetchall():
        print(line(*row))
