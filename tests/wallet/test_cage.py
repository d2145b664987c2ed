import asyncio
import random
from datetime import UTC, date, datetime

from croupier.durations import DAY_MS, HOUR_MS, MINUTE_MS
from croupier.money import MAX_CENTS
from croupier.refusals import Refused
from croupier.v1.access_pb2 import ROLE_SUPERVISOR
from croupier.v1.cage_pb2 import DepositRequest, PayOutRequest
from tests.wallet.harness import BORN, PIN, refused


async def test_receipts_and_the_statement_show_each_balance_before_and_after(shared):
    player = await shared.player()
    deposit = await shared.cage.deposit(player, 100_00)
    payout = await shared.cage.pay_out(player, 30_00)

    assert (deposit.amount_cents, deposit.before_cents, deposit.after_cents) == (100_00, 0, 100_00)
    assert (payout.amount_cents, payout.after_cents, payout.actor_id) == (-30_00, 70_00, "owner")
    assert [line async for line in shared.wallet.statement(player)] == [payout, deposit]


async def test_a_statement_pages_without_gap_or_repeat_while_money_moves(shared):
    player = await shared.player()
    await shared.cage.move_cash(
        DepositRequest(player_id=player, amount_cents=n) for n in range(1, 8)
    )
    seen, token = [], ""
    for _ in range(3):
        page = await shared.wallet.statement_page(player, size=3, token=token)
        seen, token = seen + [line.amount_cents for line in page.movements], page.next_page_token
        await shared.cage.deposit(player, 99)

    assert (seen, token) == ([7, 6, 5, 4, 3, 2, 1], "")
    with refused("BAD_FIELD"):
        await shared.wallet.statement_page(player, token="-1")


async def test_a_player_sees_only_their_own_account_and_no_staff_notes(shared):
    player, other = await shared.player(20_000_00), await shared.player()
    own = shared.as_player(player).wallet

    [line] = (await own.statement_page()).movements
    assert (line.amount_cents, line.flagged, line.actor_id) == (20_000_00, False, "")
    for call in (own.balance, own.limits, own.statement_page):
        with refused("NOT_YOUR_ACCOUNT"):
            await call(other)
    with refused("NOT_YOUR_ACCOUNT"):
        await own.self_exclude(1, other)


async def test_a_deposits_id_gives_one_credit_in_a_batch_or_later_and_else_a_conflict(shared):
    player = await shared.player()
    order = DepositRequest(request_id="once", player_id=player, amount_cents=50_00)

    first, second = await shared.cage.move_cash([order, order])
    await shared.restart()
    later = await shared.cage.deposit(player, 50_00, request_id="once")

    assert first == second == later
    with refused("REQUEST_CONFLICT"):
        await shared.cage.deposit(player, 50_01, request_id="once")
    with refused("REQUEST_CONFLICT"):
        await shared.cage.pay_out(player, 50_00, request_id="once")
    assert await shared.money(player) == (50_00, 0, 0)


async def test_a_refused_payout_stays_refused_after_a_deposit(shared):
    player = await shared.player(10_00)
    for _ in range(2):
        with refused("INSUFFICIENT_FUNDS"):
            await shared.cage.pay_out(player, 10_01, request_id="too-much")
        await shared.cage.deposit(player, 1_00)
    assert await shared.money(player) == (12_00, 0, 0)


async def test_bad_amounts_and_ids_change_nothing(shared):
    player = await shared.player(10_00)
    for cents in (0, -1, MAX_CENTS + 1, 2**63 - 1, -(2**63)):
        for move in (shared.cage.deposit, shared.cage.pay_out):
            with refused("BAD_AMOUNT"):
                await move(player, cents)
    with refused("BAD_AMOUNT"):
        await shared.cage.adjust(player, -(2**63), "why", shared.approver)
    with refused("BALANCE_TOO_LARGE"):
        await shared.cage.deposit(player, MAX_CENTS)
    with refused("NO_SUCH_PLAYER"):
        await shared.cage.deposit("nobody", 1)
    for bad in ("a\0b", "x" * 65, "é"):
        with refused("BAD_FIELD"):
            await shared.cage.deposit(bad, 1)
        with refused("BAD_FIELD"):
            await shared.cage.deposit(player, 1, request_id=bad)
    with refused("MESSAGE_TOO_LARGE"):
        await shared.cage.move_cash([DepositRequest(player_id=player, amount_cents=1)] * 1_001)
    assert await shared.money(player) == (10_00, 0, 0)


async def test_each_order_of_a_batch_stands_or_falls_by_itself(shared):
    player = await shared.player()
    pay = [PayOutRequest(player_id=player, amount_cents=5) for _ in range(2)]

    early, _, late = await shared.cage.move_cash(
        [pay[0], DepositRequest(player_id=player, amount_cents=7), pay[1]]
    )

    assert (early.reason, late.after_cents) == ("INSUFFICIENT_FUNDS", 2)


async def test_concurrent_deposits_buy_ins_and_payouts_never_overdraw(shared):
    player, chance = await shared.player(100_00), random.Random(4)
    tables = [shared.table(f"table-{number}") for number in range(6)]
    writing = asyncio.Lock()

    async def cash(move, cents):
        try:
            return (await move(player, cents)).amount_cents, 0
        except Refused as refusal:
            assert refusal.reason == "INSUFFICIENT_FUNDS"
            return 0, 0

    async def buy(table, cents):
        async with writing:
            request = table.ask(table.sit(player), cents)
            await shared.flush()
        [answer] = await shared.answers(request)
        return (0, 0) if answer.HasField("refusal") else (-cents, cents)

    acts = [
        *(cash(shared.cage.deposit, chance.randrange(1, 20_00)) for _ in range(60)),
        *(cash(shared.cage.pay_out, chance.randrange(1, 40_00)) for _ in range(60)),
        *(buy(chance.choice(tables), chance.randrange(1, 40_00)) for _ in range(60)),
    ]
    chance.shuffle(acts)
    changes = await asyncio.gather(*acts)

    available, at_tables = map(sum, zip(*changes, strict=True))
    assert await shared.money(player) == (100_00 + available, at_tables, 0)
    assert (0, 0) in changes


async def test_an_adjustment_needs_a_reason_and_a_second_person(shared):
    player = await shared.player(10_00)
    with refused("BAD_FIELD"):
        await shared.cage.adjust(player, 1_00, " ", shared.approver)
    for token in ("", shared.connection.token):
        with refused("SECOND_PERSON_NEEDED"):
            await shared.cage.adjust(player, 1_00, "miscount", token)
    with refused("INSUFFICIENT_FUNDS"):
        await shared.cage.adjust(player, -10_01, "miscount", shared.approver)

    done = await shared.cage.adjust(player, -4_00, "miscount", shared.approver)

    assert (done.before_cents, done.after_cents) == (10_00, 6_00)
    assert (done.actor_id, done.approver_id, done.reason) == ("owner", "staff:second", "miscount")


async def test_an_adjustments_retry_gets_its_receipt_after_the_approver_has_signed_out(shared):
    player = await shared.player()
    approver = shared.services.token(ROLE_SUPERVISOR, "staff:second", session="brief")
    receipt = await shared.cage.adjust(player, 5_00, "miscount", approver, request_id="a")

    await shared.under(approver).identity.sign_out()

    assert await shared.cage.adjust(player, 5_00, "miscount", approver, request_id="a") == receipt
    with refused("SECOND_PERSON_NEEDED"):
        await shared.cage.adjust(player, 5_00, "miscount", approver)
    assert await shared.money(player) == (5_00, 0, 0)


async def test_cash_that_reaches_the_threshold_within_a_day_is_flagged_each_way(harness):
    player, cage = await harness.player(), harness.cage
    assert not (await cage.deposit(player, 9_999_99)).flagged
    harness.ahead_ms = 23 * HOUR_MS
    assert (await cage.deposit(player, 1)).flagged
    assert not (await cage.pay_out(player, 6_000_00)).flagged
    assert (await cage.pay_out(player, 4_000_00)).flagged
    harness.ahead_ms = DAY_MS + 2 * MINUTE_MS
    assert not (await cage.deposit(player, 9_000_00)).flagged
    await cage.set_policy(cash_threshold_cents=9_000_02)
    assert (await cage.deposit(player, 1)).flagged


async def test_an_account_needs_an_adult_who_has_none(harness):
    adult, eve_in_quebec = date(2082, 6, 1), datetime(2100, 6, 1, 2, tzinfo=UTC)
    harness.ahead_ms = int(eve_in_quebec.timestamp() * 1000) - harness.now_ms()
    with refused("UNDER_AGE"):
        await harness.cage.open_account("Élan Vert", adult, PIN)
    harness.ahead_ms += 11 * HOUR_MS
    with refused("BAD_FIELD"):
        await harness.cage.open_account("Unborn", date(2100, 6, 2), PIN)
    with refused("WEAK_SECRET"):
        await harness.cage.open_account("Adult", adult, "123")

    first = await harness.cage.open_account("Élan Vert", adult, PIN, "AB 12-34", request_id="a")

    assert (
        await harness.cage.open_account("Élan Vert", adult, PIN, "AB 12-34", request_id="a")
        == first
    )
    with refused("ACCOUNT_EXISTS"):
        await harness.cage.open_account("VERT,  elan", adult, PIN)
    with refused("ACCOUNT_EXISTS"):
        await harness.cage.open_account("Other Name", BORN, PIN, "ab1234")
    assert (await harness.cage.set_policy(minimum_age=21)).cash_threshold_cents == 10_000_00
    with refused("UNDER_AGE"):
        await harness.cage.open_account("Adult", adult, PIN)
    with refused("BAD_FIELD"):
        await harness.cage.set_policy(minimum_age=12)


async def test_a_name_typed_without_its_strokes_or_pasted_with_unseen_marks_is_one_person(shared):
    first = await shared.cage.open_account("Łoś Ørn Cœur Yıldız", BORN, PIN)

    for name in ("Los Orn Coeur YILDIZ", "Łoś Ørn Cœur Yıl\u00addız"):
        with refused("ACCOUNT_EXISTS"):
            await shared.cage.open_account(name, BORN, PIN)
    assert (await shared.cage.find_players("los coeur")).players == [first]


async def test_a_player_is_found_by_id_card_or_words_of_the_name(shared):
    wanted = await shared.cage.open_account("Élan Vert-Pâle", BORN, PIN)
    await shared.cage.open_account("Hibou Gris", BORN, PIN)
    card = wanted.card_number

    for query in (wanted.player_id, f" {card[:4]} {card[4:8]}-{card[8:]}", "pale ELAN", "ver"):
        assert (await shared.cage.find_players(query)).players == [wanted]
    for query in ("%", "_", "lynx"):
        assert not (await shared.cage.find_players(query)).players


async def test_erasure_waits_for_an_empty_account_and_retention_and_leaves_no_detail(harness):
    details = await harness.cage.open_account("Zyxwv Qutsr", BORN, PIN, "DOC778899")
    player = details.player_id
    await harness.cage.deposit(player, 5_00)
    with refused("ACCOUNT_NOT_EMPTY"):
        await harness.cage.erase(player)
    await harness.cage.pay_out(player, 5_00)
    harness.ahead_ms = 1_825 * DAY_MS
    with refused("RETENTION_RUNNING"):
        await harness.cage.erase(player)
    harness.ahead_ms = 1_827 * DAY_MS

    await harness.cage.erase(player)

    stored = harness.services.database.run(
        "SELECT encode(body || private, 'escape') || request FROM croupier.journal"
        " UNION ALL SELECT people::text FROM croupier.people"
        " UNION ALL SELECT record FROM croupier.wallet_books"
    )
    for detail in ("zyxwv", "doc778899", str(BORN), details.card_number, PIN):
        assert detail not in str(stored).lower()
    assert len((await harness.wallet.statement_page(player)).movements) == 2
    with refused("ACCOUNT_ERASED"):
        await harness.cage.deposit(player, 1)
    assert (await harness.cage.open_account("Zyxwv Qutsr", BORN, PIN)).player_id != player


async def test_an_exclusion_outlasts_erasure(harness):
    player = (await harness.cage.open_account("Hibou Gris", BORN, PIN, "X1")).player_id
    await harness.wallet.self_exclude(30, player)
    await harness.cage.set_policy(retention_days=0)
    await harness.cage.erase(player)

    for name, document in (("gris hibou", ""), ("New Name", "x-1")):
        with refused("PLAYER_EXCLUDED"):
            await harness.cage.open_account(name, BORN, PIN, document)
    harness.ahead_ms = 31 * DAY_MS
    assert (await harness.cage.open_account("Hibou Gris", BORN, PIN)).card_number
