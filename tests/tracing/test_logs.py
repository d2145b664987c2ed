"""What a floor with no tracing and the default log level says of slow calls and of security."""

import asyncio
import shutil
from datetime import date

import psycopg
import pytest

from croupier.client.auditor import Auditor
from croupier.client.cage import Cage
from croupier.client.identity import Identity
from croupier.runtime import log_budget
from croupier.runtime.calls import Call
from croupier.v1 import dealer_pb2 as pb
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR, ROLE_AUDITOR, ROLE_CASHIER
from croupier_ops.local.data_folder import DataFolder
from croupier_ops.local.supervisor import running
from croupier_wallet.identity.people import MAX_TRIES
from tests.console.harness import Person
from tests.dealer.harness import holdem, reason
from tests.support.floor_harness import harness_on
from tests.support.waiting import eventually
from tests.tracing.observed import counted, logged

PASSWORD, PIN, NAME = "purple-monkey-dishwasher", "730194628517", "Zdenka Quillfeather"


@pytest.fixture(scope="module")
def floor(tmp_path_factory):
    with running(DataFolder.create(tmp_path_factory.mktemp("floor"), demo=True)) as floor:
        yield floor
    shutil.rmtree(floor.path)


@pytest.fixture
async def harness(floor):
    async with harness_on(floor) as harness:
        yield harness


@pytest.fixture
def owner(floor, harness):
    return harness.services.connect("wallet", floor.token(ROLE_ADMINISTRATOR))


def security(floor, service, kind, **fields):
    return logged(floor, service, "security", kind=kind, **fields)


def all_logs(floor):
    return "".join(file.read_text() for file in floor.logs.iterdir())


async def test_commands_on_a_stream_are_timed_and_a_refusal_is_not_logged(floor, harness):
    def timed(command):
        method = f"DealerService/Play/{command}"
        return counted(floor, "dealer", "croupier_call_seconds_count", method=method)

    await harness.deal(holdem(), ("timed-a", "timed-b"), "timed")
    before = timed("Act"), timed("SitOut")
    for _ in range(2):
        seat, fields = await harness.next_action("timed")
        stream = harness.stream(seat.token)
        assert (await stream.ask(act=pb.ActRequest(**fields))).version
    assert (await stream.ask(act=pb.ActRequest(**fields))).refusal.reason
    await stream.ask(sit_out=pb.SitOutRequest(table_id="timed", sitting=seat.sitting))

    assert (timed("Act"), timed("SitOut")) == (before[0] + 3, before[1] + 1)
    assert logged(floor, "dealer", "refused") == []


@pytest.mark.parametrize("method", ["DealerService/Act", "DealerService/Play/Act"])
async def test_an_action_that_waits_for_the_database_is_logged_as_slow(floor, harness, method):
    table_id = f"slow-{len(method)}"
    await harness.deal(holdem(), (f"{table_id}-a", f"{table_id}-b"), table_id)
    seat, fields = await harness.next_action(table_id)
    waits = """
        SELECT 1 FROM pg_locks JOIN pg_stat_activity USING (pid)
        WHERE usename = 'croupier_dealer' AND now() - waitstart > make_interval(secs => %s)
    """
    with psycopg.connect(floor.postgres.dsn()) as blocker:
        blocker.execute("LOCK croupier.journal IN SHARE MODE")
        acting = asyncio.create_task(
            harness.stream(seat.token).ask(act=pb.ActRequest(**fields))
            if "Play" in method
            else harness.call(seat.token, "Act", **fields)
        )
        await eventually(lambda: harness.services.database.run(waits, (Call.slow_s + 0.1,)))
    await acting

    [line] = logged(floor, "dealer", "slow", method=method, table=table_id)
    assert (line["level"], line["sitting"]) == ("warning", seat.sitting)
    assert line["ms"] >= 1000 * Call.slow_s


async def test_failed_sign_ins_and_the_lock_out_name_the_account_and_nothing_typed(floor, owner):
    await Identity(owner).add_staff("zq", NAME, ROLE_CASHIER, PASSWORD)
    nobody = Identity(owner.as_bearer(""))
    await nobody.sign_in_staff("zq", PASSWORD)
    assert await reason(nobody.sign_in_staff(PASSWORD, "zq")) == "BAD_CREDENTIALS"
    assert await reason(nobody.sign_in_staff(f"{PASSWORD}!", "")) == "BAD_FIELD"
    for _ in range(MAX_TRIES + 1):
        await reason(nobody.sign_in_staff("zq", PASSWORD.upper()))

    failures = security(floor, "wallet", "sign_in_failed", peer="127.0.0.1", level="warning")
    assert [(line.get("subject"), line["reason"]) for line in failures] == [
        (None, "BAD_CREDENTIALS"),
        (None, "BAD_FIELD"),
        *[("staff:zq", "BAD_CREDENTIALS")] * MAX_TRIES,
        ("staff:zq", "LOCKED_OUT"),
    ]
    for kind in ("staff_added", "staff_signed_in", "locked_out"):
        assert len(security(floor, "wallet", kind, subject="staff:zq")) == 1, kind
    assert counted(floor, "wallet", "croupier_security_events_total", kind="locked_out") == 1
    assert PASSWORD not in all_logs(floor).lower() and NAME not in all_logs(floor)


async def test_a_players_wrong_pin_and_a_revoked_terminal(floor, harness, owner):
    identity, nobody = Identity(owner), Identity(owner.as_bearer(""))
    terminal = await nobody.enrol(code := (await identity.add_terminal("Bar")).code)
    player = await Cage(owner).open_account(NAME, date(1990, 1, 1), PIN)
    at_terminal = Identity(owner.as_bearer(terminal.token))
    await reason(at_terminal.sign_in_player(player.card_number, PIN[::-1]))
    await at_terminal.sign_in_player(player.card_number, PIN)
    await identity.revoke(terminal.subject, f"{NAME} took it home")
    assert await reason(at_terminal.sign_in_player(player.card_number, PIN)) == "TOKEN_REVOKED"

    about = {"subject": player.player_id, "caller": terminal.subject}
    assert len(security(floor, "wallet", "sign_in_failed", **about)) == 1
    assert security(floor, "wallet", "terminal_enrolled", subject=terminal.subject)
    assert security(floor, "wallet", "revoked", subject=terminal.subject, caller="owner")
    assert security(floor, "wallet", "token_refused", caller=terminal.subject)
    assert not security(floor, "wallet", "staff_signed_in", subject=player.player_id)
    for secret in (NAME, PIN, PIN[::-1], player.card_number, code, terminal.token[-20:]):
        assert secret not in all_logs(floor)


async def test_refused_permissions_and_a_look_at_hidden_cards(floor, harness):
    a, b = await harness.deal(holdem(), ("look-a", "look-b"), "look")
    await reason(harness.call(a.token, "VoidHand", table_id="look"))
    await harness.stream(a.token).ask(act=pb.ActRequest(table_id="look", sitting=b.sitting))
    await harness.finish_hand("look")
    token = harness.services.token(ROLE_AUDITOR, "staff:eye")
    auditor = Auditor(harness.services.connect("auditor", token))
    await auditor.caught_up()
    await auditor.hand("look", 1, reveal=True, reason=f"{NAME} complained")

    lines = security(floor, "dealer", "permission_refused", caller=a.player_id, peer="127.0.0.1")
    assert [(line["method"], line["reason"]) for line in lines] == [
        ("PitService/VoidHand", "ROLE_NOT_ALLOWED"),
        ("DealerService/Play/Act", "NOT_YOUR_SITTING"),
    ]
    assert security(floor, "auditor", "cards_revealed", caller="staff:eye", table="look", hand=1)
    assert NAME not in all_logs(floor)


async def test_the_console_logs_a_refused_page_but_not_a_visit_before_signing_in(floor):
    async with Person(floor.console_url) as person:
        assert (await person.get("/cage")).url.path == "/sign-in"
        assert logged(floor, "console", "security") == []
        person.carry(floor.keys, floor.issuer.issue("staff:eye", ROLE_AUDITOR, 600_000))
        assert (await person.post("/language", data={"language": "fr"})).status_code == 403
    about = {"caller": "staff:eye", "reason": "FOREIGN_FORM", "method": "POST /language"}
    assert security(floor, "console", "permission_refused", peer="127.0.0.1", **about)


async def test_a_caller_over_its_rate_is_logged(floor, harness):
    player = await harness.player("eager")
    stream, command = harness.stream(player.token), pb.Command(show_token={"request_id": "r"})

    async def is_logged():
        await stream.call.write(pb.PlayRequest(commands=[command] * 2_000))
        await stream.call.read()
        return security(floor, "dealer", "rate_limited", caller=player.player_id)

    assert (await eventually(is_logged))[0]["reason"] == "TOO_MANY_REQUESTS"


async def test_a_flood_of_bad_tokens_is_counted_in_full_and_logged_in_part(floor, harness):
    def refused():
        return counted(floor, "dealer", "croupier_security_events_total", kind="token_refused")

    before = refused()
    await asyncio.gather(*(reason(harness.call(f"guess-{n}", "ListTables")) for n in range(200)))
    assert refused() == before + 200
    assert log_budget.LINES <= len(security(floor, "dealer", "token_refused")) < 200
    assert "guess-" not in all_logs(floor)
