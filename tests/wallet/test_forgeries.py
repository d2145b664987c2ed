"""The wallet goes by nothing that was written from the database's side."""

import json

import pytest
from prometheus_client import REGISTRY

from croupier.client.retries import TRANSIENT
from croupier.refusals import Refused
from croupier.v1.access_pb2 import ROLE_CASHIER, ROLE_TERMINAL
from tests.support.forging import change, forge
from tests.support.waiting import eventually
from tests.wallet.harness import PIN, refused

PASSWORD, OTHER = "the first long password", "another long password"
SECRET = "SELECT secret_hash, secret_tag FROM croupier.people WHERE id = %s"
PUT = "UPDATE croupier.people SET secret_hash = %s, secret_tag = %s WHERE id = %s"
RECORD = "SELECT record FROM croupier.wallet_books WHERE key = %s"
SET_RECORD = "UPDATE croupier.wallet_books SET record = %s WHERE key = %s"


def found(kind):
    return REGISTRY.get_sample_value("croupier_forged_records_total", {"kind": kind})


async def available(harness, player_id):
    async def balance():
        try:
            return await harness.wallet.balance(player_id)
        except Refused as refusal:
            assert refusal.reason in TRANSIENT

    return (await eventually(balance)).available_cents


async def test_a_copied_or_an_old_pin_signs_nobody_in(harness):
    run, victim, thief = (
        harness.services.database.run,
        await harness.account(),
        await harness.account(),
    )
    terminal = harness.under(harness.services.token(ROLE_TERMINAL, "floor:1")).identity
    [old] = run(SECRET, [victim.player_id])
    await harness.identity.set_pin("5555", victim.player_id)
    await harness.identity.set_pin("6666", thief.player_id)
    [[true], [thiefs]] = [run(SECRET, [each.player_id]) for each in (victim, thief)]
    before = found("secrets")

    for planted, pin in (old, PIN), (thiefs, "6666"), (("not a hash", b""), "6666"):
        run(PUT, [*planted, victim.player_id])
        with refused("BAD_CREDENTIALS"):
            await terminal.sign_in_player(victim.card_number, pin)

    assert found("secrets") == before + 3
    run(PUT, [*true, victim.player_id])
    await harness.restart()
    assert (await terminal.sign_in_player(victim.card_number, "5555")).subject == victim.player_id


async def test_a_copied_or_an_old_password_signs_nobody_in_and_a_reset_mends_it(harness):
    run, nobody = harness.services.database.run, harness.under("").identity
    for name in ("amy", "ben"):
        await harness.identity.add_staff(name, name, ROLE_CASHIER, PASSWORD)
    [[old], [bens]] = [run(SECRET, [each]) for each in ("staff:amy", "staff:ben")]
    await harness.identity.set_password("amy", OTHER)
    made_up = "INSERT INTO croupier.people (id, name, secret_hash, birth_date, document)"
    run(f"{made_up} VALUES ('staff:eve', 'Eve', %s, '', '')", [bens[0]])

    for name, planted in ("amy", old), ("amy", bens), ("eve", bens):
        run(PUT, [*planted, f"staff:{name}"])
        with refused("BAD_CREDENTIALS"):
            await nobody.sign_in_staff(name, PASSWORD)

    await harness.identity.set_password("amy", OTHER)
    assert (await nobody.sign_in_staff("amy", OTHER)).subject == "staff:amy"


@pytest.mark.parametrize("how", ["raised", "put back", "deleted", "all put back", "root replaced"])
async def test_forged_books_are_rebuilt_from_the_ledger(harness, how):
    run, player_id = harness.services.database.run, await harness.player(500_00)
    key = f"player:{player_id}"
    await harness.restart()
    [(old,)], all_old = run(RECORD, [key]), run("SELECT record, key FROM croupier.wallet_books")
    await harness.cage.pay_out(player_id, 400_00)
    await harness.restart()
    await harness.stop()
    before = found("books")

    if how == "deleted":
        run("DELETE FROM croupier.wallet_books WHERE key = %s", [key])
    forged = {
        "raised": [(json.dumps(json.loads(old) | {"available_cents": 10**9}), key)],
        "put back": [row for row in all_old if row[1] not in ("digests", "floor")],
        "all put back": all_old,
        "root replaced": [("00 {}", "digests")],
    }
    for row in forged.get(how, []):
        run(SET_RECORD, row)
    await harness.start(demo=False)

    assert await available(harness, player_id) == 100_00
    # Books that are whole but old are no forgery. The ledger brings them up to date.
    assert found("books") == before + (how != "all put back")


async def test_a_forged_or_changed_table_event_is_not_settled_and_other_logs_are(harness):
    database, player_id = harness.services.database, await harness.player(500_00)
    await harness.stop()
    changed, honest = harness.table("changed"), harness.table("honest")
    await harness.flush()
    at = "WHERE stream = 'changed'"
    [(log,)] = database.run(f"SELECT log FROM croupier.journal {at}")
    change(database, f"UPDATE croupier.journal SET time_ms = time_ms + 1 {at}")
    await harness.start(demo=False)

    await harness.money(player_id)
    assert [event.table_id for event in harness.ledger("terms_noted")] == [honest.id]
    await eventually(lambda: REGISTRY.get_sample_value("croupier_forged_entries", {"log": log}))

    change(database, f"UPDATE croupier.journal SET time_ms = time_ms - 1 {at}")
    [(body,)] = database.run(f"SELECT body FROM croupier.journal {at}")
    forge(database, log, "table", body.replace(b"changed", b"made-up"), stream="made-up", version=1)
    await harness.money(player_id)
    assert [event.table_id for event in harness.ledger("terms_noted")] == [honest.id, changed.id]
    change(database, "DELETE FROM croupier.journal WHERE stream = 'made-up'")
