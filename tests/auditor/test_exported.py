"""An export answers as its floor does, and is fetched whole or in parts."""

import asyncio
import json
import sqlite3
import zipfile

import psycopg
import pytest

from croupier.journal import Chain
from croupier.refusals import Refused
from croupier.v1.access_pb2 import ROLE_SUPERVISOR
from croupier.v1.reports_pb2 import EventFilter
from croupier_auditor.exported import cache
from croupier_auditor.exported.floor import ExportedFloor
from croupier_auditor.exported.indexing import SCHEMA, AlteredExport
from croupier_auditor.exported.sqlite import SqliteDatabase, SqliteJournal
from croupier_auditor.index.batch import DROP_INDEX
from croupier_auditor.offline.journal_file import ExportFile, write_export, write_sealed
from croupier_auditor.queries import reports
from tests.auditor.exporting import assert_export_answers_alike, fetched, filled_sheets
from tests.auditor.journal_builder import GRAND_PRIX, HOLDEM, InMemory
from tests.auditor.test_cage_reports import Cage
from tests.auditor.test_service import DAY, HOUR_MS, as_role, refusal
from tests.support.commands import croupier, croupier_json


def export_of(builder, path):
    source = InMemory(
        builder.logs, builder.heads, builder.checkpoints, builder.checkpoints.last().number
    )
    with path.open("wb") as out:
        write_export(out, source, builder.keys, builder.now_ms, lambda events: None)
    return path


def three_days(builder):
    """Both games, a void, drawers, large cash, a reversed slip and a clock that was set back."""
    cage, holdem, prix = Cage(builder), builder.open(HOLDEM), builder.open(GRAND_PRIX)
    cage.open(1, "amy", 5_000)
    cage.cash("cash_deposited", 600_000)
    slip = cage.cash("cash_deposited", 900_000, flagged=True)
    for hours in 20, 3, 30:
        holdem.play(15)
        prix.play(8)
        builder.settle()
        cage.wait(hours)
    cage.wait(-26)
    cage.cash("cash_deposited", 1_100_000, "bob", flagged=True)
    cage.wait(26)
    cage.close(1, 30_990)
    cage.open(2, "ben", 1_000)
    cage.reverse(slip, approver_id="staff:two")
    holdem.begin()
    holdem.void(reason="A misdeal")
    builder.settle()


@pytest.mark.parametrize(
    ("sample", "least_hands"), [(True, 7), pytest.param(False, 71, marks=pytest.mark.long)]
)
async def test_every_answer_from_an_export_is_the_live_floors(
    builder, services, monkeypatch, sample, least_hands
):
    three_days(builder)
    builder.store(services.database)
    await services.start("auditor")
    monkeypatch.setattr(reports, "PAGE_NOTES", 5)
    given = await assert_export_answers_alike(
        as_role(services), services.keys, services.folder, sample=sample
    )
    filled = filled_sheets(given)
    assert filled >= {"days", "tables", "returns", "frequencies", "cash", "vault", "drawers"}
    assert filled >= {"players", "large_cash", "large_transactions", "significant_events"}
    assert sum(question.startswith("hand ") for question in given) >= least_hands


def test_the_index_of_an_export_has_the_columns_of_the_floors(database):
    index = sqlite3.connect(":memory:")
    index.executescript(SCHEMA)
    tables = DROP_INDEX.replace("TRUNCATE", "").replace("croupier.", "").replace(",", "").split()
    with psycopg.connect(database.dsn()) as postgres:
        for table in tables:
            ours = index.execute(f"SELECT * FROM {table}").description
            theirs = postgres.execute(f"SELECT * FROM croupier.{table}").description
            assert [each[0] for each in ours] == [each.name for each in theirs]
    index.close()


async def test_sums_past_64_bits_stay_exact():
    database = SqliteDatabase(":memory:")
    database.raw.execute("CREATE TABLE sums (amount)")
    database.write("INSERT INTO sums VALUES (%s)", [(2**63 - 1,), (2**70,), (3,)])
    [(total,)] = await SqliteJournal(database).rows("SELECT sum(amount) FROM sums")
    assert int(total) == 2**70 + 2**63 + 2
    database.close()


async def test_an_auditor_fetches_an_export_in_parts_and_joins_them(builder, services, tmp_path):
    table = builder.open(HOLDEM).play(3)
    builder.settle()
    builder.store(services.database)
    await services.start("auditor")
    token = as_role(services)._connection.token
    first, second, third, joined = (tmp_path / f"{name}.zip" for name in ("a", "b", "c", "all"))

    async def run(*arguments, **options):
        return await asyncio.to_thread(croupier, "audit", *arguments, **options)

    async def fetch(out, *arguments, **options):
        table.play(2)
        builder.settle()
        builder.store(services.database)
        afar = "--auditor", services.addresses["auditor"], "--token", token
        return await run("export", "--out", out, *afar, *arguments, **options)

    await fetch(first)
    position = (await fetch(second, "--since", first)).stderr.split()[-1]
    await fetch(third, "--since", position)
    with ExportFile.read(third, or_part=True).open() as pages:
        assert sum(entry.kind == "showdown" for page in pages(table.log, 0) for entry in page) == 2
    told = await run("hands", "--data", third, "--keys", services.keys.folder, status=2)
    assert "audit join" in told.stderr
    assert "it lacks" in (await run("join", first, third, "--out", joined, status=2)).stderr
    assert not joined.exists()
    await run("join", first, second, third, "--out", first)
    verdict = json.loads(
        (await run("verify", first, "--keys", services.keys.folder, "--json")).stdout
    )
    assert (verdict["clean"], verdict["hands"]) == (True, 9)

    await fetch(lines := tmp_path / "new.jsonl", "--format", "jsonl", "--since", first)
    kinds = [json.loads(line)["kind"] for line in lines.read_text().splitlines()]
    assert kinds.count("showdown") == 2

    auditor = as_role(services)
    await auditor.caught_up()
    wanted = EventFilter(kinds=["export_fetched"])
    fetches = (await auditor.report(all_time=True, events=wanted)).significant_events
    assert [each.staff_id for each in fetches] == ["staff:tester"] * 4
    assert await refusal(fetched(auditor, joined, {"ledger": 10**6})) == "BAD_FIELD"
    assert await refusal(fetched(auditor, joined, {"diary": 1})) == "BAD_FIELD"
    supervisor = as_role(services, ROLE_SUPERVISOR)
    assert await refusal(fetched(supervisor, joined)) == "ROLE_NOT_ALLOWED"


def test_a_part_of_another_history_is_not_joined(played, tmp_path):
    first = export_of(played, tmp_path / "first.zip")
    played.logs["ledger"].pop()
    played.chains["ledger"] = Chain("ledger", played.logs["ledger"][-1].head)
    played.deposit("ann", 1)
    played.deposit("ann", 2)
    second = export_of(played, tmp_path / "second.zip")
    refused = croupier("audit", "join", first, second, "--out", tmp_path / "all.zip", status=2)
    assert "history was changed" in refused.stderr


def test_commands_read_an_export_with_only_the_public_key(played, tmp_path):
    export, key = export_of(played, tmp_path / "night.zip"), tmp_path / "casino.pem"
    key.write_bytes((played.keys.folder / "checkpoint.1.pub").read_bytes())
    reading = "--data", export, "--keys", key
    assert croupier_json("audit", "verify", *reading)["clean"]
    both = "--player", f"{HOLDEM}-0", "--player", f"{HOLDEM}-1"
    assert len(croupier_json("audit", "hands", *both, *reading)["hands"]) == 12
    apart = "--player", f"{GRAND_PRIX}-0", "--player", f"{HOLDEM}-1"
    assert "No hand matches" in croupier("audit", "hands", *apart, *reading).stdout
    told = croupier("audit", "hand", HOLDEM, 3, *reading)
    assert "Staked: " in told.stdout
    assert f"{HOLDEM}-2" in croupier("audit", "table", HOLDEM, "--version", 20, *reading).stdout
    for command in ("verify",), ("hand", HOLDEM, 3), ("collusion", export):
        keyless = croupier(
            "audit", *command, data=export, status=2, HOME=tmp_path, XDG_DATA_HOME=""
        )
        assert ("Give --keys" in keyless.stderr, keyless.stdout) == (True, "")
    # With no day given, it is the export's last.
    [day] = croupier_json("report", "day", *reading)["days"]
    assert (day["day"], day["hands"]) == (DAY, 24)
    assert "no names" in croupier("audit", "balance", "Ann Lee", *reading, status=2).stderr
    lines = croupier("audit", "export", "--format=jsonl", "--out=-", *reading).stdout.splitlines()
    assert len(lines) == sum(map(len, played.logs.values()))
    assert "is a file" in croupier("audit", "status", "--data", export, status=2).stderr
    key.write_bytes((played.keys.folder / "token.1.pub").read_bytes())
    assert "unknown key" in croupier("audit", "hands", *reading, status=2).stderr


async def test_an_export_shows_no_hidden_card_and_cannot_be_followed(played, tmp_path):
    with ExportedFloor.open(export_of(played, tmp_path / "x.zip"), played.keys.folder) as floor:
        look = floor.auditor.hand(HOLDEM, 1, reveal=True, reason="Curious")
        assert await refusal(look) == await refusal(floor.auditor.status()) == "NEEDS_THE_FLOOR"
        with pytest.raises(Refused, match="nothing to follow"):
            await anext(floor.auditor.replay(table_id=HOLDEM, follow=True))


def changed_time(entries):
    return [*entries[:5], entries[5]._replace(time_ms=entries[5].time_ms + HOUR_MS), *entries[6:]]


def chained_again(entries):
    chain = Chain("ledger")
    return [
        chain.add(e.kind, e.time_ms, e.body, e.private, e.request, e.stream, e.version)
        for e in changed_time(entries)
    ]


@pytest.mark.parametrize(
    "alter",
    [changed_time, chained_again, lambda all_: all_[:-1], lambda all_: [*all_[:9], *all_[5:]]],
)
def test_an_altered_export_gives_no_answer_though_it_was_read_before(played, tmp_path, alter):
    path = export_of(played, tmp_path / "night.zip")
    with ExportedFloor.open(path, None) as floor:
        keys, seal = floor.file.public_keys, floor.file.seal_line()
    logs = played.logs | {"ledger": alter(played.logs["ledger"])}
    with path.open("wb") as out:
        lines = played.checkpoints.lines()
        write_sealed(out, keys, seal, lines, lambda log, after: [logs[log]], lambda events: None)
    with pytest.raises(AlteredExport, match="ledger position"):
        ExportedFloor.open(path, None)
    assert not list(cache.cache_folder().glob("*.draft"))


def test_a_cheating_floors_export_is_read_with_a_warning(builder, tmp_path):
    def skim(table, fact):
        if fact.event.HasField("showdown"):
            fact.event.showdown.results[0].net_cents -= 1
            fact.event.showdown.house_cents += 1

    builder.dealer_cheat = skim
    builder.open(HOLDEM).play(2)
    export = export_of(builder.close(), tmp_path / "x")
    told = croupier("audit", "hand", HOLDEM, 1, "--data", export, "--keys", builder.keys.folder)
    assert "open findings" in told.stderr
    assert "Staked: " in told.stdout


def test_an_export_is_audited_once_and_only_the_latest_are_kept(played, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    audited, index_export = [], cache.index_export
    monkeypatch.setattr(cache, "index_export", lambda *all_: audited.append(index_export(*all_)))
    path = export_of(played, tmp_path / "night.zip")
    for copy in range(cache.KEPT_INDEXES + 2):
        with zipfile.ZipFile(path, "a") as file:
            file.comment = b"copy %d" % copy
        for _ in range(2):
            with ExportedFloor.open(path, None):
                assert len(audited) == copy + 1
    kept = list(cache.cache_folder().iterdir())
    assert [each.stat().st_mode & 0o777 for each in kept] == [0o600] * cache.KEPT_INDEXES
