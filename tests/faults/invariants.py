"""The one checker: what the floor holds, against what its clients were told."""

import asyncio
from collections import Counter, defaultdict
from contextlib import suppress

from croupier.bus import subject_of
from croupier.client.auditor import Auditor
from croupier.client.wallet import Wallet
from croupier.journal import LEDGER_LOG, LOG_TAKEN, Journal
from croupier.tournament_ids import is_own_stream, tournament_of
from croupier.tournaments.events import PURSE
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR, ROLE_AUDITOR
from croupier.v1.events_pb2 import VOID_CAUSE_NO_BETS, TableEvent, TablePrivate
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier.v1.tournament_pb2 import TournamentEvent
from tests.bus.servers import stored
from tests.faults.jackpot_load import check_jackpots
from tests.simulator.model.tournaments import TournamentHistory
from tests.support.commands import croupier_json
from tests.support.waiting import eventually


async def check_invariants(target, load):
    """Stops the load, and raises at the first broken guarantee.

    Gives the audit's verdict, with counts of what happened in tournaments.
    """
    await load.plays_on()
    await load.leave()
    books = await check_balances(target, load.acknowledged)
    entries = await journal_of(target)
    check_jackpots(entries, books)
    check_history(entries, load.acknowledged)
    tournaments = check_tournaments(entries, load.acknowledged)
    await check_bus(target, entries)
    verdict = await check_audit(target, entries)
    assert not (errors := target.errors_logged()), f"services logged errors: {errors[:3]}"
    return verdict | {"tournaments": tournaments}


async def journal_of(target):
    async with Journal.connect(target.dsn) as journal:
        return await journal.entries("SELECT * FROM croupier.journal ORDER BY log, position")


async def check_balances(target, acknowledged):
    async with target.connect("wallet", ROLE_ADMINISTRATOR) as connection:
        wallet = Wallet(connection)
        books = await wallet.books(catch_up=True)
        balances = {
            player_id: await wallet.balance(player_id) for player_id in acknowledged.balances
        }
    available = {player_id: balance.available_cents for player_id, balance in balances.items()}
    _same("balances", acknowledged.balances.items(), available.items())
    left_over = books.sum_cents, books.at_tables_cents, books.frozen_tables
    assert not any(left_over), f"the books do not balance: {books}"
    return books


def check_history(entries, acknowledged):
    """With every command answered, the journal must hold what was acknowledged, and no more."""
    events = [
        (e, TableEvent.FromString(e.body)) for e in entries if e.stream in acknowledged.events
    ]
    facts = defaultdict(list)
    for _, event in events:
        facts[event.WhichOneof("fact")].append(event)
    _check_commands(events, facts, acknowledged)
    _check_what_was_shown(events, facts, acknowledged)
    _check_cash([entry for entry in entries if entry.log == LEDGER_LOG], acknowledged)
    voids = [e for e in facts["hand_voided"] if e.hand_voided.cause != VOID_CAUSE_NO_BETS]
    assert not voids, f"a fault voided a hand: {voids[0]}"


def check_tournaments(entries, acknowledged):
    """Follows each with the simulator's model, and holds it to what its players were told."""
    counts, tournaments, acted, placed = Counter(), {}, [], []
    for entry in entries:
        if not (own_id := tournament_of(entry.stream)):
            continue
        tournament = tournaments.setdefault(own_id, TournamentHistory(own_id, counts))
        player_id = TablePrivate.FromString(entry.private).player_id
        if is_own_stream(entry.stream):
            tournament.check_seats()
            tournament.add(event := TournamentEvent.FromString(entry.body), player_id)
            placed += [
                (own_id, each.entry, tournament.players[each.entry], each.place, each.prize_cents)
                for each in event.placed.places
            ]
        else:
            tournament.add_at_table(event := TableEvent.FromString(entry.body), player_id)
            assert not event.HasField("hand_voided"), f"a fault voided a hand: {event}"
            if event.decision and entry.request:
                acted.append((entry.request, (entry.stream, entry.version)))
    for tournament in tournaments.values():
        tournament.check_seats()
        assert tournament.has_ended, f"{tournament.id} never ended"
    _same("tournament actions", acknowledged.tournament_actions.items(), acted)
    _same("places", acknowledged.places, placed)
    _check_tournament_money(entries)
    return counts


async def check_bus(target, entries):
    wanted = [
        (subject_of(entry.stream, entry.kind), f"{entry.log}:{entry.position}", entry.body)
        for entry in entries
        if entry.log.startswith("tables-") and entry.stream != entry.log
    ]
    found = []

    async def nats_has_every_event():
        # A message may come again, so only its first coming counts.
        found[:] = dict.fromkeys(await stored(target.nats_url))
        return set(wanted) <= set(found) or await asyncio.sleep(0.5)

    with suppress(AssertionError):
        await eventually(nats_has_every_event, 30 + len(wanted) / 200)
    # A dealer that takes a table over while this runs adds events of its own.
    ids = {id_ for _, id_, _ in wanted}
    found = [message for message in found if message[1] in ids]
    _same("events in NATS", wanted, found)
    by_log = sorted(found, key=lambda message: message[1].partition(":")[0])
    assert by_log == wanted, "NATS has a log's events out of order"


async def check_audit(target, entries):
    """Runs `audit verify` once the ledger is signed.

    The live auditor's replay is not waited for, since it yields the CPU to everything else.
    """
    last_ms = max(entry.time_ms for entry in entries if entry.log == LEDGER_LOG)
    async with target.connect("auditor", ROLE_AUDITOR) as connection:
        auditor = Auditor(connection)

        async def the_ledger_is_signed():
            return (await auditor.status()).last_checkpoint.time_ms >= last_ms

        await eventually(the_ledger_is_signed)
        findings = (await auditor.status()).findings
    assert not findings, f"the auditor found a fault: {findings[0]}"
    floor = target.floor
    where = "--postgres", target.dsn, "--keys", floor.keys.folder
    return await asyncio.to_thread(
        croupier_json, "audit", "verify", *where, "--checkpoints", floor.checkpoints
    )


def _check_commands(events, facts, acknowledged):
    acted = [(e.request, (e.stream, e.version)) for e, event in events if event.decision]
    _same("actions", acknowledged.actions.items(), [action for action in acted if action[0]])
    _same("sittings", acknowledged.sittings, [(e.table_id, e.sitting) for e in facts["player_sat"]])
    bought = [(e.table_id, e.sitting, e.chips_bought.amount_cents) for e in facts["chips_bought"]]
    _same("buy-ins", acknowledged.buy_ins, bought)
    left = [(e.table_id, e.sitting, e.player_left.cash_out_cents) for e in facts["player_left"]]
    _same("cash-outs", acknowledged.cash_outs, left)


def _check_what_was_shown(events, facts, acknowledged):
    for table_id, received in acknowledged.events.items():
        # The watch began once the table was open.
        held = [event.SerializeToString() for e, event in events if e.stream == table_id][1:]
        assert received == held[: len(received)], (
            f"{table_id} showed what its journal does not hold"
        )
    for event in facts["showdown"]:
        for result in event.showdown.results:
            dealt = acknowledged.cards.get(
                (event.table_id, event.hand, result.sitting), result.cards
            )
            assert result.cards in (b"", dealt), f"other cards were shown than dealt: {event}"


def _check_cash(ledger, acknowledged):
    receipts = [
        (request_id, receipt.number, receipt.hash)
        for request_id, receipt in acknowledged.cash.items()
        if not isinstance(receipt, str)
    ]
    moved = [
        (entry.request.partition("/")[2], entry.position, entry.hash)
        for entry in ledger
        if entry.kind in ("cash_deposited", "cash_paid")
    ]
    _same("deposits and payouts", receipts, moved)


def _check_tournament_money(entries):
    bodies = (e.body for e in entries if e.log == LEDGER_LOG and e.kind != LOG_TAKEN)
    ledger = map(LedgerEvent.FromString, bodies)
    answers = [event for event in ledger if event.tournament_id and event.cause.position]
    purse = [(entry.log, entry.position) for entry in entries if entry.kind == PURSE]
    _same("purchases and payouts", purse, [(e.cause.log, e.cause.position) for e in answers])
    balances = Counter()
    for posting in (posting for event in answers for posting in event.postings):
        balances[posting.account] += posting.amount_cents
    for account, cents in balances.items():
        is_settled = account.startswith(("player:", "house:overlays", "house:tournament-fees"))
        assert is_settled or not cents, f"{account} ends with {cents}"


def _same(what, acknowledged, held):
    acknowledged, held = Counter(acknowledged), Counter(held)
    lost, extra = list(acknowledged - held), list(held - acknowledged)
    assert not lost, f"{len(lost)} {what} were lost, such as {lost[:3]}; unknown: {extra[:3]}"
    assert not extra, f"{len(extra)} {what} were applied twice or unasked, such as {extra[:3]}"
