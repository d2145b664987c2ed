"""Starts the wallet: serves its calls, and writes the ledger whenever no other wallet does."""

import asyncio
from functools import partial
from pathlib import Path

import structlog

from croupier import tracing
from croupier.jackpots.orders import open_jackpot
from croupier.journal import CONTROL_LOG, LEDGER_LOG, TABLE_LOGS, Writer
from croupier.refusals import Refused
from croupier.runtime.forgeries import ForgeryAlarm
from croupier.runtime.host import Host
from croupier.runtime.lease import Lease, hold_logs
from croupier.runtime.wall_clock import now_ms
from croupier.seeds import load_demo_players, load_jackpots
from croupier.v1 import (
    buy_ins_pb2,
    cage_pb2,
    drawers_pb2,
    identity_pb2,
    jackpot_service_pb2,
    players_pb2,
    reopening_pb2,
    reversals_pb2,
    review_pb2,
    waiting_list_pb2,
    wallet_pb2,
)
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_wallet.books.ledger_writer import LedgerWriter
from croupier_wallet.day_settings import DaySettings
from croupier_wallet.engine.command_loop import CommandLoop
from croupier_wallet.engine.meter_publisher import MeterPublisher
from croupier_wallet.engine.store import PostgresStore
from croupier_wallet.engine.wakeups import poll_or_listen
from croupier_wallet.engine.writer_session import StaleBooks, WalletWriter
from croupier_wallet.identity.people import People
from croupier_wallet.rpc.accounts import Accounts
from croupier_wallet.rpc.buy_ins import BuyInServicer
from croupier_wallet.rpc.cage import CageServicer
from croupier_wallet.rpc.credentials import Credentials
from croupier_wallet.rpc.drawers import DrawerServicer
from croupier_wallet.rpc.identity import IdentityServicer
from croupier_wallet.rpc.jackpots import JackpotServicer
from croupier_wallet.rpc.players import PlayerServicer
from croupier_wallet.rpc.reopening import ReopeningServicer
from croupier_wallet.rpc.reversals import ReversalServicer
from croupier_wallet.rpc.review import ReviewServicer
from croupier_wallet.rpc.waiting_lists import WaitingListServicer
from croupier_wallet.rpc.wallet import WalletServicer

log = structlog.get_logger()


async def serve(host: Host) -> None:
    days = DaySettings.read()
    command_loop = CommandLoop(now_ms, host.control.catch_up)
    people = People(host.journal)
    credentials = Credentials(host.keys, people, command_loop)
    accounts = Accounts(host, command_loop, people, credentials)
    by_proto = {
        buy_ins_pb2: BuyInServicer(command_loop),
        cage_pb2: CageServicer(host, command_loop, accounts),
        identity_pb2: IdentityServicer(host, command_loop, people, credentials),
        jackpot_service_pb2: JackpotServicer(host.tokens, command_loop),
        players_pb2: PlayerServicer(host, command_loop, people, accounts),
        reopening_pb2: ReopeningServicer(host.journal, host.tokens, command_loop),
        drawers_pb2: DrawerServicer(host, command_loop),
        reversals_pb2: ReversalServicer(host, command_loop),
        review_pb2: ReviewServicer(host.tokens, command_loop),
        waiting_list_pb2: WaitingListServicer(host.journal, command_loop),
        wallet_pb2: WalletServicer(host, command_loop),
    }
    servicers = {
        service: servicer
        for proto, servicer in by_proto.items()
        for service in proto.DESCRIPTOR.services_by_name.values()
    }
    async with host.grpc(servicers), asyncio.TaskGroup() as tasks:
        tasks.create_task(poll_or_listen(host.settings.nats_url, command_loop.wake))
        tasks.create_task(ForgeryAlarm().follow(host.journal, TABLE_LOGS))
        tasks.create_task(MeterPublisher(command_loop).run(host.settings.nats_url, host.control))
        if tracing.tracer:
            tasks.create_task(command_loop.settlement_traces.listen(host.settings.nats_url))
        tasks.create_task(
            hold_logs(
                partial(Writer.connect, host.settings.postgres_dsn, host.keys, host.address),
                partial(_write_ledger, host, command_loop, people, days),
                set_ready=host.set_ready,
                readers=[host.journal],
                warning="lost the ledger",
                retry_on=(StaleBooks,),
            )
        )


async def _write_ledger(
    host: Host, command_loop: CommandLoop, people: People, days: DaySettings, lease: Lease
) -> None:
    """Takes the wallet's two logs, loads the books, and runs commands until the lease is lost."""
    # Take the logs in a fixed order, so that two wallets cannot get one each.
    ledger = await lease.take(LEDGER_LOG, now_ms)
    control = await lease.take(CONTROL_LOG, now_ms)
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(lease.keep_renewing())
        store = PostgresStore(host.journal, lease.writer, host.keys)
        writer = await WalletWriter.begin(store, ledger, control)
        await _record_start(host, writer, days)
        await host.control.catch_up()
        lease.mark_ready()
        # After an upgrade this is every account, which the first search would have to wait for.
        tasks.create_task(people.fill_search_keys())
        await command_loop.run(writer)


async def _record_start(host: Host, writer: WalletWriter, days: DaySettings) -> None:
    """Commits what a start adds: a clock reading, a floor's opening, a calendar, jackpots."""
    await writer.begin_batch(now_ms)
    settings, ledger_writer = host.settings, writer.ledger_writer
    floor = ledger_writer.books.floor
    period = days.period_due(floor, ledger_writer.now_ms)
    if not floor.opened:
        seeded = settings.demo and settings.seeds
        players = load_demo_players(seeded) if seeded else []
        await writer.open_floor(players, is_demo=settings.demo)
    elif floor.demo != settings.demo:
        log.warning("CROUPIER_DEMO is ignored: the ledger says what this floor is")
    if period:
        ledger_writer.record(LedgerEvent(calendar_set=period))
    if settings.seeds and floor.restore is None:
        _open_jackpots(ledger_writer, settings.seeds)
    await writer.commit()


def _open_jackpots(ledger_writer: LedgerWriter, seeds: Path) -> None:
    """Opens those that never were. A mistake in a file must not keep the ledger from starting."""
    floor = ledger_writer.books.floor
    try:
        for own_id, seed in load_jackpots(seeds, demo=floor.demo).items():
            if own_id not in floor.jackpots:
                opened = open_jackpot(floor.jackpots, own_id, seed.settings, seed.meter_cents)
                ledger_writer.record(opened)
    except Refused as refused:
        log.error("a jackpot in the seeds was not opened", cause=refused.message)
