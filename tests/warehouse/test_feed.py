"""The feed, from a real auditor over a journal that `JournalBuilder` writes."""

# ruff: noqa: F811
import asyncio
import json
from contextlib import aclosing

import duckdb
import pytest

from croupier.client.feed import Feed, Mark, cursor_after
from croupier.journal import AUDIT_LOG, LEDGER_LOG, LOGS
from croupier.refusals import Refused
from croupier.v1.access_pb2 import ROLE_ANALYST
from croupier_auditor.feed import rpc
from tests.auditor.archiving import StoredJournal
from tests.auditor.conftest import builder, played  # noqa: F401
from tests.auditor.journal_builder import HOLDEM
from tests.support.commands import croupier


def feed_of(services):
    return Feed(services.connect("auditor", services.token(ROLE_ANALYST, "staff:bi")))


def places(entries):
    """The auditor adds to its own log meanwhile, so that one is left out."""
    return [(e.log, e.position, e.kind, e.time_ms) for e in entries if e.log != AUDIT_LOG]


def written(builder):
    return [entry for log in LOGS for entry in builder.logs[log]]


async def read(feed, after=None):
    return [entry async for page in feed.read(after) for entry in page.entries]


async def refusal(feed, after):
    with pytest.raises(Refused) as refused:
        await read(feed, after)
    return refused.value


def run(services, *arguments, **options):
    token, address = services.token(ROLE_ANALYST), services.addresses["auditor"]
    variables = {"CROUPIER_TOKEN": token, "CROUPIER_AUDITOR": address}
    return asyncio.to_thread(croupier, "feed", *arguments, **variables, **options)


async def test_it_goes_on_from_any_cursor_across_the_archive(builder, services, monkeypatch):
    monkeypatch.setattr(rpc, "PAGE_ENTRIES", 23)
    stored, table = StoredJournal(builder, services.database), builder.open(HOLDEM).play(4)
    builder.close()
    cut = builder.checkpoints.last()
    table.play(3)
    entries = written(builder.close())
    builder.store(services.database)
    await asyncio.to_thread(stored.archive, cut)
    await services.start("auditor")
    feed, cursor, given = feed_of(services), {}, []

    async for page in feed.read():
        cursor |= cursor_after(page)
        given += page.entries
        assert places(given + await read(feed, cursor)) == places(entries)
    assert page.caught_up and len(given) > 100
    bodies = [each.table.SerializeToString() for each in given if each.log == table.log]
    assert bodies == [entry.body for entry in entries if entry.log == table.log]
    sat = [each.people.player_id for each in given if each.fact == "player_sat"]
    assert sat == [f"{HOLDEM}-{number}" for number in range(3)]


async def test_a_follower_misses_and_repeats_nothing_across_a_restart(builder, services):
    table = builder.open(HOLDEM).play(1)
    entries = written(builder.close())
    builder.store(services.database)
    host, given = await services.start("auditor"), []

    async with aclosing(feed_of(services).read(follow=True)) as pages:

        async def read_what_is_due():
            while len(places(given)) < len(places(entries)):
                given.extend((await anext(pages)).entries)
            assert sorted(places(given)) == sorted(places(entries))

        for is_restarted in False, True:
            await read_what_is_due()
            if is_restarted:
                await services.stop(host)
            table.play(2)
            builder.settle()
            entries += written(builder)
            builder.store(services.database)
        await asyncio.gather(read_what_is_due(), services.start("auditor"))


async def test_a_cursor_of_other_history_is_refused(played, services):
    last = played.logs[LEDGER_LOG][-1]
    played.store(services.database)
    await services.start("auditor")
    feed = feed_of(services)
    for mark in Mark(last.position + 1, last.time_ms), Mark(last.position, last.time_ms + 1):
        refused = await refusal(feed, {LEDGER_LOG: mark})
        assert (refused.reason, refused.metadata) == ("HISTORY_CHANGED", {"log": LEDGER_LOG})
    for cursor in {"ledgr": Mark(1, 1)}, {LEDGER_LOG: Mark(-1, 1)}:
        assert (await refusal(feed, cursor)).reason == "BAD_FIELD"


async def test_an_entry_that_no_writer_vouched_for_is_not_given(played, services):
    end = played.heads[LEDGER_LOG].position
    played.store(services.database)
    await services.start("auditor")
    forged = played.deposit("thief", 1_000_000)
    services.database.run(f"INSERT INTO croupier.journal VALUES ({'%s, ' * 10}'')", forged)
    given = await read(feed_of(services))
    assert max(each.position for each in given if each.log == LEDGER_LOG) == end


async def test_the_commands_give_only_what_is_new(builder, services, tmp_path):
    table, lines, entries = builder.open(HOLDEM), [], []
    cursor, folder = tmp_path / "cursor.json", tmp_path / "parquet"
    for turn in range(2):
        table.play(2)
        builder.settle()
        entries += written(builder)
        builder.store(services.database)
        if not turn:
            await services.start("auditor")
        printed, _ = await asyncio.gather(
            run(services, "stream", "--cursor", cursor, "cat"), run(services, "parquet", folder)
        )
        lines += map(json.loads, printed.stdout.splitlines())
    columns = "log", "position", "kind", "time_ms"
    streamed = [tuple(map(line.get, columns)) for line in lines if line["log"] != AUDIT_LOG]
    query = f"SELECT {', '.join(columns)} FROM '{folder}/*/*.parquet' WHERE log <> 'audit'"
    assert sorted(streamed) == sorted(duckdb.execute(query).fetchall()) == sorted(places(entries))

    cursor.write_text('{"ledger": 7}')
    refused = await run(services, "stream", "--cursor", cursor, "cat", status=2)
    assert "is not a cursor" in refused.stderr
    kept = max(folder.glob("*/cursor.json"))
    kept.write_text('{"ledger": {"position": 99999, "time_ms": 1}}')
    assert "--rewind" in (await run(services, "parquet", folder, status=2)).stderr
    assert "lost: 1." in (await run(services, "parquet", folder, "--rewind")).stderr
    assert sorted(duckdb.execute(query).fetchall()) == sorted(places(entries))


async def test_a_page_that_the_loader_failed_to_store_is_given_again(played, services, tmp_path):
    expected = sorted(place[:2] for place in places(written(played)))
    played.store(services.database)
    await services.start("auditor")
    stream = "stream", "--cursor", tmp_path / "cursor.json"
    assert "needs a loader" in (await run(services, *stream, status=2)).stderr
    failed = await run(services, *stream, "--", "sh", "-c", "cat >/dev/null; exit 3", status=2)
    assert "sh ended with status 3" in failed.stderr
    lines = map(json.loads, (await run(services, *stream, "--", "cat")).stdout.splitlines())
    given = [(line["log"], line["position"]) for line in lines if line["log"] != AUDIT_LOG]
    assert sorted(given) == expected
