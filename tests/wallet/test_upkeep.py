"""Corrections, cards, nicknames, roles and fixed terminals."""

import asyncio
import shutil
from datetime import date

import psycopg
import pytest

from croupier.client.terminal_token import keep_renewed
from croupier.refusals import Refused
from croupier.runtime.security.keys import Keys
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR, ROLE_CASHIER, ROLE_SUPERVISOR
from croupier_auditor.checks.findings import Check
from croupier_auditor.offline.source import DatabaseSource
from croupier_auditor.offline.verify import verify
from tests.wallet.harness import BORN, PIN, Clients, refused

PASSWORD = "a long enough phrase"


async def enrolled(harness):
    return await harness.identity.enrol((await harness.identity.add_terminal("Door")).code)


async def signed_in(harness, username):
    return (await harness.under("").identity.sign_in_staff(username, PASSWORD)).token


async def staff_findings(harness):
    services = harness.services

    def audit():
        source = DatabaseSource.now(
            services.database.dsn(), services.folder / "checkpoints", services.keys
        )
        return verify(source, services.keys.checkpoint_public_keys(), None).findings

    return [each for each in await asyncio.to_thread(audit) if each.check == Check.STAFF]


async def test_a_correction_moves_the_marks_and_the_search(shared):
    player = (await shared.cage.open_account("Anne Lea", BORN, PIN, "X1")).player_id
    other = await shared.cage.open_account("Bo Ray", BORN, PIN, "Y2")

    corrected = await shared.players.correct(player, name="Ann Lee", document="Z3")

    assert (corrected.name, corrected.birth_date) == ("Ann Lee", BORN.isoformat())
    assert (await shared.cage.find_players("z3")).players == [corrected]
    with refused("ACCOUNT_EXISTS"):
        await shared.cage.open_account("Lee Ann", BORN, PIN)
    assert await shared.cage.open_account("Anne Lea", BORN, PIN, "X1")
    with refused("ACCOUNT_EXISTS"):
        await shared.players.correct(player, document=other.document)
    with refused("UNDER_AGE"):
        await shared.players.correct(player, born=date(date.today().year - 10, 1, 1))
    with refused("BAD_FIELD"):
        await shared.players.correct(player, name="Ann Lee")


async def test_a_correction_is_no_way_round_an_exclusion(harness):
    excluded = (await harness.cage.open_account("Ann Lee", BORN, PIN)).player_id
    other = (await harness.cage.open_account("Bo Ray", BORN, PIN)).player_id
    await harness.wallet.self_exclude(30, excluded)

    with refused("NEAR_MATCH_BARRED"):
        await harness.players.correct(other, name="Annie Lee")
    await harness.players.correct(excluded, name="Cy Oak")
    with refused("ACCOUNT_EXISTS"):
        await harness.cage.open_account("Ann Lee", BORN, PIN)


async def test_a_replaced_card_stops_working_and_its_sessions_end(shared):
    old, terminal = await shared.account(), shared.under((await enrolled(shared)).token).identity
    session = await terminal.sign_in_player(old.card_number, PIN)

    new = await shared.players.replace_card(old.player_id)

    with refused("TOKEN_REVOKED"):
        await shared.under(session.token).wallet.balance()
    with refused("BAD_CREDENTIALS"):
        await terminal.sign_in_player(old.card_number, PIN)
    assert not (await shared.cage.find_players(old.card_number)).players
    assert (await terminal.sign_in_player(new.card_number, PIN)).subject == old.player_id


async def test_a_nickname_is_one_players_alone_until_they_are_erased(harness):
    ids = [await harness.player() for _ in range(3)]
    own = [harness.as_player(each).players for each in ids]
    assert await own[0].nickname() == ""

    spellings = "Red Fox", "RED FOX", "red-fox"
    asked = (each.set_nickname(text) for each, text in zip(own, spellings, strict=True))
    answers = await asyncio.gather(*asked, return_exceptions=True)

    [winner] = [at for at, each in enumerate(answers) if not isinstance(each, Refused)]
    assert [each.reason for each in answers if isinstance(each, Refused)] == ["NICKNAME_TAKEN"] * 2
    with psycopg.connect(harness.services.database.dsn("dealer")) as dealer:
        seen = dealer.execute("SELECT * FROM croupier.nicknames").fetchall()
        assert seen == [(ids[winner], answers[winner])]
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            dealer.execute("SELECT name FROM croupier.people")
    with refused("NOT_YOUR_ACCOUNT"):
        await own[winner - 1].names([ids[winner]])
    await harness.cage.set_policy(retention_days=0)
    await harness.cage.erase(ids[winner])
    assert await own[winner - 1].set_nickname("Red Fox") == "Red Fox"
    names = await harness.players.names([*ids, "p-nobody"])
    assert names.keys() == set(ids) - {ids[winner]}
    assert names[ids[winner - 1]].nickname == "Red Fox"
    assert not any(b"fox" in each.SerializeToString().lower() for each in harness.ledger())


async def test_a_demos_players_and_bots_have_nicknames(new_harness):
    await new_harness.start(demo=True)

    [bot] = (await new_harness.wallet.fund_demo_players(["bot-7"], 1_00)).players

    assert (await new_harness.players.names([bot.player_id]))[bot.player_id].nickname == "bot-7"


async def test_a_role_change_ends_sessions_and_takes_two_for_an_approver(harness):
    for username, role in (("a", ROLE_ADMINISTRATOR), ("s", ROLE_SUPERVISOR), ("c", ROLE_CASHIER)):
        await harness.identity.add_staff(username, username, role, PASSWORD)
    admin = harness.under(await signed_in(harness, "a")).identity
    supervisor, cashier = await signed_in(harness, "s"), await signed_in(harness, "c")
    player = await harness.player()
    await harness.under(supervisor).players.ban(player, "Before the change")

    for username, role in (("c", ROLE_SUPERVISOR), ("s", ROLE_CASHIER)):
        with refused("SECOND_PERSON_NEEDED"):
            await admin.set_role(username, role)
    await admin.set_role("s", ROLE_CASHIER, approver_token=supervisor)
    with refused("SECOND_PERSON_NEEDED"):
        await admin.set_role("c", ROLE_SUPERVISOR)
    await harness.identity.set_role("c", ROLE_SUPERVISOR)

    for token in (supervisor, cashier):
        with refused("TOKEN_REVOKED"):
            await harness.under(token).wallet.books()
    with refused("ROLE_NOT_ALLOWED"):
        await harness.under(await signed_in(harness, "s")).players.lift_ban(player, "No")
    await harness.under(await signed_in(harness, "c")).players.lift_ban(player, "After")
    assert not await staff_findings(harness)


async def test_a_password_set_before_the_second_approver_binds_once_there_is_one(harness):
    await harness.identity.add_staff("a", "A", ROLE_ADMINISTRATOR, PASSWORD)
    admin, player = await signed_in(harness, "a"), await harness.player()
    await harness.under(admin).identity.add_staff("c", "C", ROLE_CASHIER, PASSWORD)
    cashier = harness.under(await signed_in(harness, "c")).cage
    await cashier.adjust(player, 1_00, "Nobody else can approve", admin)

    await harness.identity.add_staff("s", "S", ROLE_SUPERVISOR, PASSWORD)

    with refused("SECOND_PERSON_NEEDED"):
        await cashier.adjust(player, 1_00, "As both", admin)


async def test_a_fixed_terminals_tokens_and_its_players_name_its_seat(shared):
    shared.table("one")
    await shared.flush()
    terminal, other, player = (
        await enrolled(shared),
        await enrolled(shared),
        await shared.account(),
    )
    at_terminal = shared.under(terminal.token).identity

    def place(session):
        caller = shared.host.tokens.verify(session.token)
        return caller.fixed_table, caller.fixed_seat

    await shared.identity.fix_terminal(terminal.subject, "one", 3)

    session = await at_terminal.sign_in_player(player.card_number, PIN)
    assert place(session) == place(await at_terminal.renew_terminal()) == ("one", 3)
    with refused("SEAT_HAS_TERMINAL"):
        await shared.identity.fix_terminal(other.subject, "one", 3)
    for table_id, seat in (("none", 1), ("one", 11), ("", 1)):
        with refused("BAD_FIELD"):
            await shared.identity.fix_terminal(other.subject, table_id, seat)
    await shared.identity.fix_terminal(terminal.subject, "")
    assert place(await shared.under(session.token).identity.renew()) == ("", 0)


async def test_a_terminal_that_renews_outlives_the_key_that_it_was_enrolled_under(
    harness, tmp_path
):
    # A copy, since other tests share the keys.
    folder = shutil.copytree(harness.services.keys.folder, tmp_path / "rotating")
    keys = harness.services.keys = Keys(folder)
    terminal, saved = await enrolled(harness), []
    old_keys = list(keys.folder.glob("**/token*1*"))
    keys.rotate()
    await harness.restart()

    async with keep_renewed(harness.connection.as_bearer(terminal.token), saved.append):
        [renewed] = saved
    for file in old_keys:
        file.unlink()
    await harness.restart()

    with refused("BAD_TOKEN"):
        await harness.under(terminal.token).identity.renew_terminal()
    assert (await harness.under(renewed).identity.renew_terminal()).subject == terminal.subject
    owner = Keys(folder).token_issuer().issue("owner", ROLE_ADMINISTRATOR, 60_000)
    Clients.__init__(harness, harness.connection.as_bearer(owner))
    await harness.identity.revoke(terminal.subject)
    with refused("TOKEN_REVOKED"):
        await harness.under(renewed).identity.renew_terminal()
