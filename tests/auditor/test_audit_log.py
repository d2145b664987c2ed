import asyncio
import gc
from types import SimpleNamespace

import psycopg
import pytest

from croupier.journal import AUDIT_LOG, Chain
from croupier.v1.audit_log_pb2 import AuditEvent
from croupier_auditor.live.audit_log import AuditLog
from tests.support.waiting import eventually


class FailingCommit:
    def __init__(self):
        self.began, self.may_fail = asyncio.Event(), asyncio.Event()
        self.audit_log = AuditLog(SimpleNamespace(append=self._append), Chain(AUDIT_LOG))

    async def _append(self, entries, derive):
        self.began.set()
        await self.may_fail.wait()
        raise psycopg.OperationalError


async def test_a_failed_commit_is_raised_to_its_caller():
    commit = FailingCommit()
    commit.may_fail.set()
    with pytest.raises(psycopg.OperationalError):
        await commit.audit_log.record(AuditEvent())


async def test_a_commit_that_fails_after_its_caller_has_gone_logs_no_error(caplog):
    commit, others = FailingCommit(), asyncio.all_tasks()
    recording = asyncio.create_task(commit.audit_log.record(AuditEvent()))
    await commit.began.wait()
    recording.cancel()
    await asyncio.wait([recording])
    del recording

    commit.may_fail.set()
    await eventually(lambda: asyncio.all_tasks() <= others)
    gc.collect()
    assert not caplog.records
