"""Two people close a finding, and that closes nothing else."""

import asyncio
import json

import pytest
from prometheus_client import REGISTRY

from croupier.journal import AUDIT_LOG, LEDGER_LOG
from croupier.runtime.security.keys import Keys
from croupier.v1.access_pb2 import ROLE_CASHIER, ROLE_SUPERVISOR
from croupier.v1.audit_log_pb2 import Acknowledgement, AuditEvent, Finding
from croupier.v1.events_pb2 import TableEvent
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_auditor.checks.acknowledgements import signed
from croupier_auditor.checks.findings import finding_id
from tests.auditor.journal_builder import HOLDEM
from tests.auditor.test_service import as_role, refusal
from tests.auditor.test_tampering import rehash
from tests.support.commands import croupier

PAST = Finding(check="citation", log="tables-0", position=7, expected="a", actual="b")


def acknowledge(builder, findings, keys=None):
    done = Acknowledgement(findings=findings, staff_id="staff:one", approver_id="staff:two")
    event = AuditEvent(findings_acknowledged=signed(done, keys or builder.keys))
    builder.add(AUDIT_LOG, "findings_acknowledged", event)
    builder.sign()


def journal(builder, found):
    builder.add(
        AUDIT_LOG, "finding", AuditEvent(finding=found), request=f"finding/{finding_id(found)}"
    )


def cheat(builder):
    moved = {"amount_cents": 1}
    return builder.post(LedgerEvent(player_id="ann", actor_id="ghost", cash_deposited=moved))


def test_a_finding_in_the_audit_log_keeps_the_audit_from_being_clean_until_acknowledged(builder):
    journal(builder, PAST)
    verdict = builder.close().verify()
    assert (verdict.clean, [found.id for found in verdict.logged_findings]) == (
        False,
        [finding_id(PAST)],
    )
    acknowledge(builder, [PAST])
    assert builder.verify().clean


@pytest.mark.usefixtures("preloaded_workers")
@pytest.mark.parametrize("processes", [1, 2])
def test_a_hundred_acknowledged_findings_do_not_crowd_out_the_next(builder, processes):
    last = [cheat(builder) for _ in range(101)][-1]
    acknowledge(builder, builder.close().verify().findings)
    assert [found.position for found in builder.verify(processes=processes).findings] == [
        last.position
    ]


def test_a_second_rewrite_shows_after_the_first_is_acknowledged(played):
    def rewrite(index):
        entries = played.logs[LEDGER_LOG]
        entries[index] = entries[index]._replace(request="changed")
        rehash(played, LEDGER_LOG)

    rewrite(1)
    played.sign()
    acknowledge(played, played.verify().findings)
    assert played.verify().clean
    rewrite(-1)
    played.sign()
    assert [found.check for found in played.verify().findings] == ["checkpoint"]


def test_a_table_that_can_no_longer_be_checked_shows_again_as_it_plays_on(builder):
    table = builder.open(HOLDEM).play(1)
    entry = next(
        e for e in builder.logs[table.log] if TableEvent.FromString(e.body).HasField("chips_bought")
    )
    log = builder.logs[table.log]
    event = TableEvent.FromString(entry.body)
    event.sitting = 99
    log[log.index(entry)] = entry._replace(body=event.SerializeToString())
    table.play(1)
    acknowledge(builder, builder.close().verify().findings)
    assert builder.verify().clean
    table.play(1)
    [found] = builder.close().verify().findings
    assert (found.table_id, found.version) == (HOLDEM, table.table.version)


def test_a_wallet_that_still_neglects_a_log_cannot_be_acknowledged_away(builder):
    builder.open(HOLDEM).play(1)
    for _ in range(11):
        builder.sign()
        builder.now_ms += 60_000
        builder.deposit("ann", 1)
    acknowledge(builder, findings := builder.verify().findings)
    assert builder.verify().findings == findings != []
    assert builder.close().verify().clean


async def test_a_row_that_the_auditor_did_not_sign_closes_nothing(builder, services, tmp_path):
    journal(builder, PAST)
    acknowledge(builder, [PAST], Keys.create(tmp_path / "other"))
    verdict = builder.verify()
    assert [found.actual for found in verdict.findings] == ["a signature that does not fit"]
    assert len(verdict.logged_findings) == 1
    builder.store(services.database)
    await services.start("auditor")
    assert (await as_role(services).caught_up()).finding_count == 2


async def test_two_people_acknowledge_a_finding_once_and_on_the_record(builder, services):
    cheat(builder), cheat(builder)
    builder.close().store(services.database)
    host = await services.start("auditor")
    auditor, second = as_role(services), services.token(ROLE_SUPERVISOR, "staff:two")
    other, found = (await auditor.caught_up()).findings

    for token in "", services.token(ROLE_SUPERVISOR, "staff:tester"), services.token(ROLE_CASHIER):
        assert await refusal(auditor.acknowledge([found.id], "x", token)) == "SECOND_PERSON_NEEDED"
    assert await refusal(auditor.acknowledge([found.id], " ", second)) == "BAD_FIELD"
    assert await refusal(auditor.acknowledge([], "x", second)) == "BAD_FIELD"
    assert await refusal(auditor.acknowledge([found.id, "f"], "x", second)) == "NO_SUCH_FINDING"
    assert (
        await refusal(auditor.acknowledge([found.id], "x", second, request_id="é")) == "BAD_FIELD"
    )
    freeze = Finding(check="freeze")
    assert await refusal(auditor.acknowledge([freeze], "x", second)) == "RELEASE_NEEDED"

    def send(id_, token=second):
        return auditor.acknowledge([id_], "A typing slip", token, request_id="1")

    done, again = await asyncio.gather(send(found.id), send(found.id))
    assert done == again
    assert (done.staff_id, done.approver_id) == ("staff:tester", "staff:two")
    assert await refusal(auditor.acknowledge([found.id], "x", second)) == "ALREADY_ACKNOWLEDGED"
    assert REGISTRY.get_sample_value("croupier_audit_findings") == 1

    await services.stop(host)
    await services.start("auditor")
    assert await send(found.id, token="") == done
    assert await refusal(send(other.id)) == "REQUEST_CONFLICT"
    status = await auditor.caught_up()
    assert (list(status.findings), list(status.acknowledgements)) == ([other], [done])
    assert (status.finding_count, status.acknowledged_count) == (1, 1)
    day = str((await auditor.calendar()).day_of(done.time_ms))
    events = (await auditor.report(day)).significant_events
    assert [each.detail for each in events if each.kind == "finding_acknowledged"] == [
        f"id: {found.id}, reason: A typing slip, approved by: staff:two"
    ]


async def test_the_commands_close_logged_findings_and_those_that_only_verify_makes(
    builder, services, tmp_path
):
    journal(builder, PAST)
    table = builder.open(HOLDEM)
    table.random.randbytes = bytes
    table.play(3)
    builder.close().store(services.database)
    await services.start("auditor")
    variables = {
        "CROUPIER_POSTGRES_DSN": services.database.dsn("auditor"),
        "CROUPIER_KEYS": services.keys.folder,
        "CROUPIER_CHECKPOINTS": builder.checkpoints.path,
        "CROUPIER_AUDITOR": services.addresses["auditor"],
        "CROUPIER_TOKEN": services.token(ROLE_SUPERVISOR, "staff:one"),
        "CROUPIER_APPROVER_TOKEN": services.token(ROLE_SUPERVISOR, "staff:two"),
    }

    async def audit(*arguments, status=0):
        return await asyncio.to_thread(croupier, "audit", *arguments, status=status, **variables)

    (verdict := tmp_path / "verdict").write_text((await audit("verify", "--json", status=1)).stdout)
    [reused] = json.loads(verdict.read_text())["findings"]
    closing = "acknowledge", reused["id"], "--reason", "A known fault"
    assert "--verdict FILE" in (await audit(*closing, status=2)).stderr
    await audit(*closing, "--verdict", verdict)
    said = (await audit("verify", status=1)).stdout
    assert finding_id(PAST) in said
    assert "is clean" not in said
    await audit("acknowledge", finding_id(PAST), "--reason", "A wrong clock")
    assert "0 open, 2 acknowledged" in (await audit("status")).stdout
    await audit("export", "--format", "journal", "--out", tmp_path / "journal.zip")
    for source in (), (tmp_path / "journal.zip",):
        said = (await audit("verify", *source)).stdout
        assert "Acknowledged by staff:one and staff:two" in said
        assert said.endswith("The audit is clean, apart from 2 acknowledged findings.\n")
