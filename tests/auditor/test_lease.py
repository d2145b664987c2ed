import asyncio

from croupier_auditor.live.open_findings import OpenFindings
from tests.support.waiting import eventually

HELD = "SELECT 1 FROM croupier.logs WHERE log = 'audit' AND writer <> ''"


async def test_the_auditor_renews_its_lease_while_it_loads(services, monkeypatch):
    may_load, load, stamps = asyncio.Event(), OpenFindings.load, set()

    async def slow_load(findings):
        await may_load.wait()
        await load(findings)

    def has_renewed_twice():
        if services.database.run(HELD):
            stamps.update(services.database.run("SELECT expires FROM croupier.leases"))
        return len(stamps) > 2

    monkeypatch.setattr(OpenFindings, "load", slow_load)
    host = await services.start("auditor", wait=False)
    await eventually(has_renewed_twice)
    assert not host.ready
    may_load.set()
    await eventually(lambda: host.ready)
