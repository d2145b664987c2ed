"""No hidden card is exported before the reveal, its reason and its author are in the audit log."""

import asyncio

import psycopg
import pytest

from croupier.runtime.errors import SetupError
from croupier.v1.access_pb2 import ROLE_AUDITOR, ROLE_SUPERVISOR
from croupier.v1.audit_log_pb2 import AuditEvent, CardsRevealed
from croupier_auditor.offline import reveal_notes
from tests.auditor.journal_builder import HOLDEM
from tests.support.commands import croupier


@pytest.fixture
def export(builder, services, tmp_path):
    builder.open(HOLDEM).play(2)
    builder.control(subject_revoked={"subject": "staff:gone", "issued_until_ms": 2**63 - 1})
    builder.close().store(services.database)
    arguments = (
        *("audit", "export", "--format", "phh", "--out", tmp_path / "hands"),
        *("--postgres", services.database.dsn("auditor"), "--keys", services.keys.folder),
        *("--checkpoints", builder.checkpoints.path),
    )
    return lambda *more, **options: asyncio.to_thread(croupier, *arguments, *more, **options)


def recorded(services):
    with psycopg.connect(services.database.dsn()) as connection:
        rows = connection.execute("SELECT body FROM croupier.journal WHERE kind = 'cards_revealed'")
        return [AuditEvent.FromString(body).cards_revealed for (body,) in rows]


async def test_an_export_needs_a_reason_and_a_token_must_be_an_auditors(export, services, tmp_path):
    assert "--reason" in (await export(status=2)).stderr
    for token, reason in (
        (services.token(ROLE_SUPERVISOR), "ONLY_AUDITORS"),
        (services.token(ROLE_AUDITOR, "staff:gone"), "TOKEN_REVOKED"),
        ("nonsense", "BAD_TOKEN"),
        ("", "failed sign-in"),
    ):
        assert reason in (await export("--reason", "x", status=2, CROUPIER_TOKEN=token)).stderr
    assert (recorded(services), (tmp_path / "hands").exists()) == ([], False)


@pytest.mark.parametrize("is_running", [False, True])
async def test_an_export_is_journalled_under_its_token_by_its_end(export, services, is_running):
    if is_running:
        await services.start("auditor")
    token = services.token(ROLE_AUDITOR, "staff:eye")
    assert "Wrote 2 hands" in (await export("--reason", "Case 7", "--token", token)).stderr
    assert recorded(services) == [CardsRevealed(staff_id="staff:eye", reason="Case 7")]


async def test_a_copy_of_the_checkpoints_does_not_get_round_the_record(
    services, tmp_path, monkeypatch
):
    monkeypatch.setattr(reveal_notes, "PATIENCE_S", 0.3)
    await services.start("auditor")
    (copy := tmp_path / "copy").mkdir()
    with pytest.raises(SetupError, match="did not record"):
        await reveal_notes.record_reveal(
            services.database.dsn("auditor"), services.keys, copy, CardsRevealed(reason="x")
        )
    assert not any(copy.iterdir())
