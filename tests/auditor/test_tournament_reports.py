"""A real tournament in reports, searches, replays and exports, where its chips are never money."""

# ruff: noqa: F811
import asyncio
import json
import re
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import rtoml
from prometheus_client import REGISTRY

from croupier.client.auditor import Auditor
from croupier.client.report_csv import calendar_of, to_csv
from croupier.phh.replay import replay_hand
from croupier.tournaments import director
from croupier.v1 import tournament_pb2
from croupier.v1.access_pb2 import ROLE_AUDITOR, ROLE_SUPERVISOR
from croupier.v1.reports_pb2 import TournamentFigures
from croupier_auditor.checkpoints.files import CheckpointFolder
from croupier_cli.render import wallet_text
from croupier_console.web.cookies import Cookie
from tests.auditor.archiving import StoredJournal
from tests.auditor.exporting import assert_export_answers_alike
from tests.auditor.test_report_pages import rows, run
from tests.auditor.test_service import refusal
from tests.auditor.test_tournaments import event, tamper  # noqa: F401
from tests.console.harness import Person
from tests.dealer.tournament_event import BUY_IN, FEE
from tests.support.waiting import eventually

BOUNTY, GUARANTEE = 2_00, 50_00
SEARCHES = {}, {"min_size_cents": 1}, {"min_size_cents": 3_000_00, "table_id": "cup-1_1"}


async def auditor_of(event):
    harness, services = event.harness, event.harness.services
    await harness.start("auditor")
    return Auditor(services.connect("auditor", services.token(ROLE_AUDITOR)))


async def one_day(event, auditor, *, is_honest=True):
    """The report of a gaming day that began twelve hours ago, so that it holds the whole test."""
    await event.harness.wallet.books(catch_up=True)
    assert bool((await auditor.caught_up()).findings) != is_honest
    cut_off = f"{datetime.now(UTC) - timedelta(hours=12):%H}:00"
    return await auditor.report(time_zone="UTC", cut_off=cut_off)


def playing(gauge):
    return REGISTRY.get_sample_value(f"croupier_{gauge}", {"status": "running"})


def assert_ties(day):
    taken_cents = day.win_cents + day.rake_cents + day.tournament_fees_cents - day.overlays_cents
    assert day.owed_to_players_cents == day.deposits_cents + day.adjustments_cents - taken_cents


async def test_a_tournament_from_its_entries_to_its_exports(event, tmp_path):
    auditor, services = await auditor_of(event), event.harness.services
    await event.create(bounty_cents=BOUNTY, guarantee_cents=GUARANTEE, once=True)
    ann, _ = await event.enter(*"ab")
    [day] = (await one_day(event, auditor)).days
    assert day.in_tournaments_cents == 2 * (BUY_IN + FEE + BOUNTY)
    assert_ties(day)
    books = wallet_text.books(await event.harness.wallet.books())
    assert re.search(r"at tables +0\.00\nPlayers, in tournaments +26\.00", books)

    # The wallet sets its gauges on a timer.
    held_cents = day.in_tournaments_cents
    await eventually(lambda: REGISTRY.get_sample_value("croupier_tournament_cents") == held_cents)

    await event.enter("c")
    await eventually(lambda: playing("tournaments") == 1 and playing("tournament_players") == 3)
    rules = await event.harness.call(ann.token, "GetRules", table_id="cup-1_1", language="fr")
    assert rules.sections[0].lines[0].startswith("L'inscription coûte 13,00")
    await eventually(event.shove)
    report = await one_day(event, auditor)
    [day], [row], hands = report.days, report.tournaments, (await auditor.find_hands()).hands
    assert row == TournamentFigures(
        day=day.day,
        tournament_id="cup-1",
        hands=len(hands),
        entry_count=3,
        entries_cents=3 * (BUY_IN + FEE + BOUNTY),
        overlay_cents=GUARANTEE - 3 * BUY_IN,
        prizes_cents=GUARANTEE,
        bounties_cents=3 * BOUNTY,
        fees_cents=3 * FEE,
    )
    assert (day.hands, day.drop_cents, day.in_tournaments_cents) == (len(hands), 0, 0)
    assert_ties(day)
    assert not report.tables
    house_cents = row.fees_cents - row.overlay_cents
    assert sum(each.tournament_result_cents for each in report.players) == -house_cents
    assert max(each.tournament_hands for each in report.players) == row.hands
    assert not any(each.hands or each.staked_cents or each.result_cents for each in report.players)
    [line] = rows(to_csv(report, "tournaments"))
    assert (line["entry_count"], line["entries"], line["prizes"]) == ("3", "39.00", "50.00")

    statement = [each async for each in event.harness.wallet_of(ann).statement()]
    printed = wallet_text.statement(statement, calendar_of(report))
    assert re.search(r"Entry +-13\.00 .*Tournament cup-1", printed) and "_" not in printed

    await assert_export_answers_alike(auditor, services.keys, tmp_path)
    first = (await auditor.find_hands(table_id="cup-1_1", player_id=ann.player_id)).hands[-1]
    assert (first.tournament_id, first.size_chips) == ("cup-1", 3_000)
    assert (first.size_cents, first.net_cents) == (0, 0) and first.net_chips in (
        -1000,
        0,
        500,
        2000,
    )
    assert not (await auditor.find_hands(min_size_cents=1)).hands
    assert await refusal(auditor.hand("cup-1_event", 1)) == "BAD_TABLE_ID"
    assert await refusal(auditor.past_table("cup-1_event")) == "BAD_TABLE_ID"
    assert await refusal(anext(auditor.replay(table_id="cup-1_event"))) == "BAD_TABLE_ID"

    told = (await run(services, "audit", "hand", "cup-1_1", "1")).stdout
    assert "Tournament cup-1" in told and "posts 10 (big blind)" in told and "= 3,000\n" in told
    assert not re.search(r"\d\.\d\d\b", told)
    assert "3,000 chips" in (await run(services, "audit", "hands")).stdout
    verdict = json.loads((await run(services, "audit", "verify", "--json")).stdout)
    assert verdict["house_cents"] == row.fees_cents - row.overlay_cents
    assert verdict["owed_to_players_cents"] == day.owed_to_players_cents

    def export(format):
        options = "--format", format, "--out", tmp_path / format, "--reason", "A test"
        return run(services, "audit", "export", *options)

    await asyncio.gather(export("jsonl"), export("phh"))
    entries = map(json.loads, (tmp_path / "jsonl").read_text().splitlines())
    announced = next(entry["body"] for entry in entries if entry["stream"] == "cup-1_event")
    assert announced["announced"]["settings"]["guarantee_cents"] == GUARANTEE
    exported = list(rtoml.load(tmp_path / "phh").values())
    assert [(hand["_tournament"], replay_hand(hand).verdict) for hand in exported] == [
        ("cup-1", "agrees")
    ] * len(hands)
    assert exported[0]["starting_stacks"] == [1_000] * 3


async def test_the_pages_and_the_answers_are_the_same_across_the_archive(event):
    harness, services = event.harness, event.harness.services
    await event.create(once=True)
    ann, *_ = await event.enter(*"abc")
    auditor = await auditor_of(event)
    console = f"http://{(await services.start('console')).settings.http}/"
    checkpoints = CheckpointFolder(services.folder / "checkpoints")
    stored = StoredJournal(
        SimpleNamespace(keys=services.keys, checkpoints=checkpoints), services.database
    )

    async def archive():
        await harness.stop("auditor")
        await asyncio.to_thread(stored.sign_database)
        await asyncio.to_thread(stored.archive, checkpoints.last())
        await harness.start("auditor")

    async def answers():
        report = await one_day(event, auditor)
        orders = [each for each in report.significant_events if "cup" in each.subject]
        found = [list((await auditor.find_hands(**each)).hands) for each in SEARCHES]
        return (
            list(report.days),
            list(report.tournaments),
            orders,
            found,
            await auditor.hand("cup-1_1", 1),
        )

    await one_day(event, auditor)
    await archive()
    await eventually(event.shove)
    before = _, [row], _, (everything, large, large_at_table), _ = await answers()
    assert (row.prizes_cents, row.hands) == (3 * BUY_IN, len(everything))
    assert large_at_table and not large
    await archive()
    assert not services.database.run("SELECT FROM croupier.audit_hands")
    assert await answers() == before
    await harness.stop("auditor")
    services.database.run("DELETE FROM croupier.audit_place")
    await harness.start("auditor")
    assert await answers() == before

    async with Person(console) as staff, Person(console) as player:
        staff.carry(services.keys, services.token(ROLE_AUDITOR))
        player.carry(services.keys, ann.token, Cookie.PLAYER)
        yesterday = f"{datetime.now(UTC) - timedelta(2):%F}"
        page = await staff.read(f"/audit/report?first={yesterday}&last={datetime.now(UTC):%F}")
        assert all(text in page for text in ("Tournament fees", ">30.00<", "Tournament created"))
        assert "3,000 chips" in await staff.read("/audit")
        assert re.search(r"Tournament cup-1.*\d chips<", await player.read("/terminal/hands"), re.S)


async def test_the_pits_orders_are_significant_events(event):
    auditor = await auditor_of(event)
    await event.create()
    ann, *_ = await event.enter(*"abc")
    await event.pit.set_paused(event.id, paused=True, reason="A dispute")
    await event.pit.set_paused(event.id, paused=False, reason="Settled")
    await event.pit.disqualify(event.id, ann.player_id, reason="Collusion")
    approver = event.harness.services.token(ROLE_SUPERVISOR, "staff:two")
    await event.pit.cancel(event.id, tournament_pb2.CANCEL_MODE_ROLL_BACK, "Fire", approver)

    report = await one_day(event, auditor)

    found = {each.kind: each for each in report.significant_events if "cup" in each.subject}
    assert {kind: (each.subject, each.routine) for kind, each in found.items()} == {
        "tournament_created": ("cup-1", False),
        "tournament_opened": ("cup-2", True),
        "tournament_paused": ("cup-1", False),
        "tournament_resumed": ("cup-1", False),
        "player_disqualified": ("cup-1", False),
        "tournament_cancelled": ("cup-1", False),
        "hand_voided": ("cup-1_1", False),
    }
    assert found["tournament_created"].detail == "name: Test, buy in: 10.00, fee: 1.00"
    assert found["player_disqualified"].player_id == ann.player_id
    cancelled = found["tournament_cancelled"]
    assert cancelled.staff_id and re.fullmatch(
        "reason: Fire, approved by: .+, mode: roll back", cancelled.detail
    )
    [row] = report.tournaments
    assert (row.voids, row.refunds_cents) == (1, row.entries_cents)
    assert_ties(report.days[0])


async def test_a_refused_payout_is_a_significant_event_and_is_counted(event, monkeypatch):
    def overpay(fact):
        if fact.event.HasField("paid"):
            fact.event.paid.amount_cents *= 100

    refused_before = REGISTRY.get_sample_value("croupier_payouts_refused_total")
    tamper(monkeypatch, director, "next_step", overpay)
    await event.create(max_entries=2, once=True)
    await event.enter(*"ab")
    await eventually(event.shove)

    report = await one_day(event, await auditor_of(event), is_honest=False)

    [found] = [each for each in report.significant_events if each.kind == "payout_refused"]
    assert (found.subject, found.routine) == ("cup-1", False)
    assert found.detail == "fault: It takes 2,000.00, and the account has 22.00"
    assert REGISTRY.get_sample_value("croupier_payouts_refused_total") == refused_before + 1
    assert (report.tournaments[0].prizes_cents, report.days[0].adjustments_cents) == (
        0,
        -2 * BUY_IN,
    )
    assert_ties(report.days[0])
