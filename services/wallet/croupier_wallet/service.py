"""The wallet: wires its parts, and holds the ledger whenever no other wallet does."""

import asyncio
from typing import NoReturn

import psycopg
import structlog

from croupier.journal import CONTROL_LOG, LEDGER_LOG, RENEW_SECONDS, Chain, Writer
from croupier.runtime.cancellation import preserve_cancellation
from croupier.runtime.errors import first_error
from croupier.runtime.host import Host
from croupier.runtime.security.identity import now_ms
from croupier.seeds import load_demo_players
from croupier.v1 import buy_ins_pb2, cage_pb2, identity_pb2, reopening_pb2, review_pb2, wallet_pb2
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_wallet.day_settings import DaySettings
from croupier_wallet.engine.command_loop import CommandLoop
from croupier_wallet.engine.store import PostgresStore
from croupier_wallet.engine.wakeups import poll_or_listen
from croupier_wallet.engine.writer_session import StaleBooks, WalletWriter
from croupier_wallet.identity.credentials import Credentials
from croupier_wallet.identity.people import People
from croupier_wallet.rpc.buy_ins import BuyInServicer
from croupier_wallet.rpc.cage import CageServicer
from croupier_wallet.rpc.identity import IdentityServicer
from croupier_wallet.rpc.reopening import ReopeningServicer
from croupier_wallet.rpc.review import ReviewServicer
from croupier_wallet.rpc.wallet import WalletServicer

log = structlog.get_logger()

_RETRY_S = 0.25


async def serve(host: Host) -> None:
    days = DaySettings.read()
    command_loop = CommandLoop(now_ms, host.control.catch_up)
    people = People(host.journal)
    credentials = Credentials(host.keys, people, command_loop)
    calls = {
        buy_ins_pb2: BuyInServicer(command_loop),
        cage_pb2: CageServicer(host, command_loop, people, credentials),
        identity_pb2: IdentityServicer(host, command_loop, people, credentials),
        reopening_pb2: ReopeningServicer(host.journal, command_loop),
        review_pb2: ReviewServicer(host.tokens, command_loop),
        wallet_pb2: WalletServicer(host, command_loop),
    }
    servicers = {
        service: servicer
        for proto, servicer in calls.items()
        for service in proto.DESCRIPTOR.services_by_name.values()
    }
    async with host.grpc(servicers), asyncio.TaskGroup() as tasks:
        tasks.create_task(poll_or_listen(host.settings.nats_url, command_loop.wake))
        tasks.create_task(_keep_books(host, command_loop, days))


async def _keep_books(host: Host, command_loop: CommandLoop, days: DaySettings) -> NoReturn:
    last_cause = ""
    while True:
        try:
            await preserve_cancellation(_hold_ledger(host, command_loop, days))
        except* (psycopg.Error, StaleBooks) as errors:
            # The first line alone: Postgres's detail may quote a person's row.
            cause = str(first_error(errors)).partition("\n")[0]
            if host.ready or cause != last_cause:
                log.warning("lost the ledger", cause=cause)
            last_cause = cause
        host.set_ready(False)
        await asyncio.sleep(_RETRY_S)
        await host.journal.pool.check()


async def _hold_ledger(host: Host, command_loop: CommandLoop, days: DaySettings) -> None:
    settings = host.settings
    async with Writer.connect(settings.postgres_dsn, host.address) as writer:
        # One after the other, so that two wallets cannot get one log each.
        ledger, control = await _take(writer, LEDGER_LOG), await _take(writer, CONTROL_LOG)
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(_renew(writer))
            shift = await WalletWriter.begin(PostgresStore(host.journal, writer), ledger, control)
            await shift.begin_batch(now_ms)
            ledger_writer, floor = shift.ledger_writer, shift.ledger_writer.books.floor
            period = days.period_due(floor, ledger_writer.now_ms)
            if not floor.opened:
                seeded = settings.demo and settings.seeds
                players = load_demo_players(seeded) if seeded else []
                await shift.open_floor(players, is_demo=settings.demo)
            elif floor.demo != settings.demo:
                log.warning("CROUPIER_DEMO is ignored: the ledger says what this floor is")
            if period:
                ledger_writer.record(LedgerEvent(calendar_set=period))
            await shift.commit()
            await host.control.catch_up()
            host.set_ready(True)
            await command_loop.work(shift)


async def _take(writer: Writer, log_name: str) -> Chain:
    while True:
        await writer.renew()
        if taken := await writer.take([log_name], now_ms()):
            return taken[0]
        await asyncio.sleep(RENEW_SECONDS)


async def _renew(writer: Writer) -> NoReturn:
    while True:
        await asyncio.sleep(RENEW_SECONDS)
        await writer.renew()
