"""Jackpots with real dealers, a real wallet, Postgres and NATS."""

import asyncio
import secrets
from functools import partial

import pytest

from croupier.bus import watch_meters
from croupier.bus.connection import connect
from croupier.client.connection import Connection
from croupier.v1 import jackpot_service_pb2, review_pb2
from croupier.v1.access_pb2 import ROLE_SUPERVISOR
from croupier.v1.dealer_pb2 import WatchRequest
from croupier.v1.jackpot_pb2 import JackpotWin
from croupier.v1.jackpot_service_pb2_grpc import JackpotServiceStub
from croupier.v1.review_pb2_grpc import ReviewServiceStub
from croupier_auditor.offline.source import DatabaseSource
from croupier_auditor.offline.verify import verify
from croupier_dealer import service
from croupier_dealer.dependencies import Dependencies
from tests.dealer.harness import BALANCE, BUY_IN, DealerHarness, grand_prix, holdem, reason
from tests.dealer.two_dealers import a_table_id_for_each
from tests.jackpots.decks import ENTROPY, ROYALS
from tests.jackpots.terms import bad_beat, progressive
from tests.support.servers import free_address
from tests.support.waiting import eventually


class JackpotHarness(DealerHarness):
    """Everyone makes the progressive bet whenever it is offered."""

    async def ask(self, method, **fields):
        """A call to the wallet's JackpotService or ReviewService, by a supervisor."""
        is_review = hasattr(review_pb2, f"{method}Request")
        request_type = getattr(review_pb2 if is_review else jackpot_service_pb2, f"{method}Request")
        if "request_id" in request_type.DESCRIPTOR.fields_by_name:
            fields.setdefault("request_id", secrets.token_hex(8))
        connection = self.services.connect("wallet", self.supervisor)
        stub = (ReviewServiceStub if is_review else JackpotServiceStub)(connection.channel)
        return await connection.call(getattr(stub, method), request_type(**fields))

    async def pool(self, jackpot_id="gold"):
        listed = await self.ask("ListJackpots", include_retired=True)
        return next(each for each in listed.jackpots if each.jackpot_id == jackpot_id)

    async def next_action(self, table_id="t"):
        seat, fields = await super().next_action(table_id)
        if (action := fields["action"]).bets_cents:
            bet = (await self.look(table_id=table_id)).view.settings.grand_prix.progressive
            action.progressive_cents, action.entropy = bet.stake_cents, ENTROPY
        return seat, fields

    async def findings(self):
        services = self.services
        checkpoints, keys = services.folder / "checkpoints", services.keys

        def audit():
            source = DatabaseSource.now(services.database.dsn(), checkpoints, keys)
            return verify(source, keys.checkpoint_public_keys(), keys.folder).findings

        # No auditor runs here to sign checkpoints.
        return [each for each in await asyncio.to_thread(audit) if each.check != "checkpoint"]


@pytest.fixture
def next_secrets(monkeypatch):
    """The secrets of the next hands, at any dealer."""
    due = []
    deps = partial(Dependencies, new_secret=lambda: due.pop(0) if due else secrets.token_bytes(32))
    monkeypatch.setattr(service, "Dependencies", deps)
    return due


@pytest.fixture
async def harness(services, next_secrets):
    harness = JackpotHarness(services)
    await harness.start("evaluator", "wallet", "dealer")
    await harness.ask("OpenJackpot", jackpot_id="gold", settings=progressive())
    return harness


async def test_a_win_is_heard_at_every_table_of_the_pool_and_on_nats(harness, next_secrets, nats):
    await harness.pit("OpenTable", table_id="other", settings=grand_prix(jackpot_id="gold"))
    watcher, meters, wins = harness.stream(), [], []
    await watcher.ask(watch=WatchRequest(table_id="other"))
    listening = asyncio.create_task(watch_meters(nats.url("live"), meters.append))

    async def hear(message):
        wins.append(JackpotWin.FromString(message.data))

    async with connect(nats.url("live")) as client:
        await client.subscribe("croupier.jackpot.gold.won", cb=hear)
        await client.flush(), await client.flush()
        next_secrets.append(ROYALS[0])
        winner, _ = await harness.deal(grand_prix(jackpot_id="gold"))
        await harness.finish_hand()
        await eventually(lambda: wins and meters and meters[-1].wins)
    listening.cancel()
    await watcher.read_until(lambda: any(update.jackpot.wins for update in watcher.updates))

    meter = watcher.updates[-1].jackpot
    [win] = meter.wins
    assert (meter, win) == (meters[-1], wins[0])
    assert (meter.meter_cents, win.table_id, win.hand, win.number) == (10_000_00, "t", 1, 1)
    assert [(it.sitting, it.amount_cents) for it in win.prizes] == [(winner.sitting, 10_000_40)]
    assert (await harness.look()).jackpot == meter


async def test_two_royals_on_two_dealers_with_the_wallet_killed_between_are_each_paid_once(
    services, next_secrets
):
    first, second, address = JackpotHarness(services), JackpotHarness(services), free_address()
    wallet = await services.spawn("wallet")
    await first.start("evaluator", "dealer")
    await services.start("dealer", grpc=address)
    one, two = await a_table_id_for_each(services, address)
    async with Connection(address, "") as second.connection:
        await first.ask(
            "OpenJackpot", jackpot_id="gold", settings=progressive(), meter_cents=100_000_00
        )
        next_secrets += ROYALS[:2]
        settings = grand_prix(jackpot_id="gold")
        ann, _ = await first.deal(settings, ("ann", "bob"), one)
        _, dee = await second.deal(settings, ("cyd", "dee"), two)

        await first.finish_hand(one)
        await eventually(lambda: first.rows("jackpot_won"))
        wallet.kill(), wallet.wait()
        assert (await second.finish_hand(two)).jackpot.hits
        assert first.rows("jackpot_won") == 1
    await first.start("wallet")

    prizes = (await first.ask("ListHeldWins")).wins
    due = [(ann.player_id, 100_000_40), (dee.player_id, 10_000_40)]
    assert [(win.player_id, win.amount_cents) for win in prizes] == due
    for number, win in [*enumerate(prizes)] * 2:
        place = {"table_id": win.table_id, "hand": win.hand, "sitting": win.sitting}
        await first.ask(
            "DecideHeldWin", request_id=f"pay-{number}", **place, jackpot_id="gold", approve={}
        )
    for player_id, cents in due:
        balance = await first.wallet.balance(player_id)
        assert (balance.available_cents, balance.held_cents) == (BALANCE - BUY_IN + cents, 0)
    pool = await first.pool()
    assert (pool.prizes_cents, pool.funds.meter_cents) == (110_000_80, 10_000_00)
    assert await first.findings() == []


async def test_tables_follow_a_change_and_a_retirement(harness):
    await harness.pit("OpenTable", settings=grand_prix(jackpot_id="gold"))

    async def offers(jackpot_id, jackpot):
        settings = (await harness.look()).view.settings
        offered = settings.jackpot_id, settings.grand_prix.progressive
        return offered == (jackpot_id, jackpot.grand_prix.bet)

    assert await offers("gold", progressive())
    better = progressive(royal_envy_cents=100_00)
    assert not (await harness.ask("ChangeJackpot", jackpot_id="gold", settings=better)).waits
    await eventually(lambda: offers("gold", better))
    assert (await harness.ask("ChangeJackpot", jackpot_id="gold", settings=progressive())).waits
    assert (await harness.pool()).next_settings == progressive()

    await harness.ask("OpenJackpot", jackpot_id="five", settings=progressive(500))
    retire = partial(
        harness.ask, "RetireJackpot", jackpot_id="gold", successor_id="five", reason="new stakes"
    )
    assert await reason(retire(approver_token=harness.supervisor)) == "SECOND_PERSON_NEEDED"
    moved = await retire(approver_token=harness.services.token(ROLE_SUPERVISOR, "staff:two"))
    assert moved.movement.after.meter_cents == 60_000_00
    await eventually(lambda: offers("five", progressive(500)))
    assert [each.jackpot_id for each in (await harness.ask("ListMeters")).meters] == ["five"]
    assert (await harness.wallet.books()).in_jackpots_cents == 60_000_00
    assert await harness.findings() == []


async def test_a_table_shows_the_meter_only_while_it_offers_the_jackpot(harness):
    joined = grand_prix(jackpot_id="gold", chip_cents=10)
    await harness.pit("OpenTable", settings=joined)
    watcher = harness.stream()
    await watcher.ask(watch=WatchRequest(table_id="t"))

    async def shows(jackpot_id):
        def last_shown():
            return [it.jackpot.jackpot_id for it in watcher.updates if it.HasField("jackpot")][-1:]

        await watcher.read_until(lambda: last_shown() == [jackpot_id])

    await shows("gold")
    part_of_a_chip = progressive(royal_envy_cents=joined.chip_cents + 1)
    await harness.ask("ChangeJackpot", jackpot_id="gold", settings=part_of_a_chip)
    await shows("")
    seen = await harness.look()
    assert not seen.view.settings.grand_prix.HasField("progressive")
    assert not seen.jackpot.jackpot_id

    whole_chips = progressive(royal_envy_cents=2 * joined.chip_cents)
    await harness.ask("ChangeJackpot", jackpot_id="gold", settings=whole_chips)
    await shows("gold")


async def test_a_table_that_leaves_and_comes_back_shows_a_meter_that_has_not_moved(harness):
    await harness.pit("OpenTable", settings=grand_prix(jackpot_id="gold"))
    watcher = harness.stream()
    await watcher.ask(watch=WatchRequest(table_id="t"))

    def changes():
        return sum(event.HasField("settings_changed") for event in watcher.events)

    for number, jackpot_id in enumerate(("", "gold", "", "gold"), start=1):
        seen = len(watcher.updates)
        await harness.pit("ChangeSettings", settings=grand_prix(jackpot_id=jackpot_id))
        await watcher.read_until(lambda number=number: changes() == number)
        if jackpot_id:
            await watcher.read_until(
                lambda seen=seen: any(it.jackpot.meter_cents for it in watcher.updates[seen:])
            )
    assert watcher.updates[-1].jackpot.meter_cents == 10_000_00


async def test_a_table_cannot_join_a_jackpot_that_does_not_fit(harness):
    for settings in holdem(jackpot_id="gold"), holdem(jackpot_id="none"):
        assert await reason(harness.pit("OpenTable", settings=settings)) == "BAD_SETTINGS"
    assert harness.events() == []


async def test_a_drop_reaches_its_pool_and_survives_a_rebuild_of_the_books(harness):
    await harness.ask("OpenJackpot", jackpot_id="beat", settings=bad_beat(least_pot_cents=400))
    await harness.deal(holdem(jackpot_id="beat"))
    assert (await harness.finish_hand()).jackpot.drop_cents == 100
    before = await harness.pool("beat")
    assert before.funds.meter_cents == 100

    await harness.stop("wallet")
    harness.services.database.run("DELETE FROM croupier.wallet_books")
    await harness.start("wallet")
    assert await harness.pool("beat") == before
    assert await harness.findings() == []
