"""Readers and writers go by what was vouched for, whatever else the database holds."""

import shutil

import pytest

from croupier.journal import START, TABLE_LOGS, Chain, Head, Journal, UnvouchedEntry, Writer
from croupier.journal.vouchers import vouch, vouch_together, vouches_for
from croupier.runtime.security.keys import Keys
from tests.support.forging import chain_at_end, change, forge, insert

LOG = "tables-0"
AT = f"WHERE log = '{LOG}' AND position = %s"


async def commit(database, *sizes, keys=None):
    """Takes the log, and makes a commit of each size. Tables "a" and "b" take turns in them."""
    async with Writer.connect(database.dsn("dealer"), keys or database.keys) as writer:
        while not (chains := await writer.take([LOG], 1)):
            assert not writer.forgeries
        entries, chain = [], chains[0]
        for size in sizes:
            batch = [add(chain) for _ in range(size)]
            await writer.append(batch)
            entries += batch
    return entries


def add(chain, body=b"honest"):
    position = chain.position + 1
    return chain.add("chips", 1, body, b"", f"r/{position}", "ab"[position % 2], position)


async def held_up(database):
    """The position of the entry that keeps a writer from the log."""
    async with database.writer("dealer") as writer:
        while not writer.forgeries:
            assert await writer.take([LOG], 1) == []
        return writer.forgeries[LOG].first.position


@pytest.fixture
async def journal(database):
    async with Journal.connect(database.dsn("wallet"), keys=database.keys) as journal:
        yield journal


async def test_a_commit_has_one_voucher_for_each_of_its_logs(database):
    async with database.writer("wallet") as writer:
        chains = await writer.take(["ledger", "control"], 1)
        await writer.append([chain.add("kind", 1, b"") for _ in range(3) for chain in chains])
    vouched = "SELECT log, position FROM croupier.journal WHERE voucher <> '' ORDER BY 1, 2"
    assert database.run(vouched) == [("control", 1), ("control", 4), ("ledger", 1), ("ledger", 4)]


@pytest.mark.parametrize(
    "voucher", ["none", "junk", "copied", "another service's", "another floor's"]
)
async def test_no_reader_sees_an_added_entry_and_no_writer_builds_on_it(
    database, journal, keys, tmp_path, voucher
):
    *_, last = honest = await commit(database, 3, 2)
    forged = add(chain_at_end(database, LOG), b"forged")

    class WalletsKey:
        def sign_voucher(self, service, data):
            return keys.sign_voucher("wallet", data)

    vouchers = {
        "none": b"",
        "junk": bytes(68),
        "copied": vouch(keys, LOG, last.head),
        "another service's": vouch(WalletsKey(), LOG, forged.head),
        "another floor's": vouch(Keys.create(tmp_path), LOG, forged.head),
    }
    insert(database, forged, vouchers[voucher])

    assert (await journal.heads())[LOG] == await journal.head(LOG) == last.head
    assert await journal.read(LOG, 1) == honest
    assert (await journal.tail({LOG: honest[0].head}))[LOG] == (honest[1:], last.head, True)
    assert await journal.stream(forged.stream, 0) == [
        e for e in honest if e.stream == forged.stream
    ]
    assert await journal.requests([forged.request, last.request], [LOG]) == {last.request: last}
    assert await journal.forgeries() == journal.held_up == {LOG: (forged, 1)}
    assert await held_up(database) == forged.position
    assert chain_at_end(database, LOG).position == forged.position


async def test_a_writer_takes_its_other_logs_and_this_one_when_the_entry_has_gone(database):
    forged = forge(database, LOG, "chips")
    async with database.writer("dealer") as writer:
        assert [chain.log for chain in await writer.take([LOG, "tables-1"], 1)] == ["tables-1"]
        assert writer.forgeries == {LOG: (forged, 1)}
        change(database, f"DELETE FROM croupier.journal {AT}", [1])
        assert [chain.log for chain in await writer.take([LOG], 1)] == [LOG]
        assert writer.forgeries == {}


async def test_entries_outside_every_chain_are_forgeries_too(database, journal):
    honest = await commit(database, 2)
    far = insert(database, add(Chain(LOG, START._replace(position=10**12))))
    below = insert(
        database, add(Chain("tables-1", START._replace(position=-1)))._replace(stream="c")
    )
    elsewhere = forge(database, "tables-8", "chips")
    found = {log: forgery.first for log, forgery in (await journal.forgeries()).items()}
    assert found == {LOG: far, "tables-1": below, "tables-8": elsewhere}
    assert await journal.requests([far.request, below.request], [LOG, "tables-1"]) == {}
    assert await journal.read(LOG, 1) == honest


async def test_the_end_of_a_failed_commit_fits_on_nowhere_though_its_voucher_is_genuine(
    database, journal, keys
):
    await commit(database, 2)
    doomed = chain_at_end(database, LOG)
    failed = [add(doomed, b"never committed") for _ in range(4)]
    [last] = await commit(database, 1)
    insert(database, failed[2])
    insert(database, failed[3], vouch(keys, LOG, failed[3].head))
    assert (await journal.heads())[LOG] == last.head
    assert (await journal.tail({LOG: START}))[LOG].cursor == last.head
    assert await held_up(database) == failed[2].position


@pytest.mark.parametrize("column", ["body = 'forged'", "kind = 'bet'", "hash = sha256(hash)"])
async def test_an_entry_changed_under_a_voucher_is_not_read(database, journal, column):
    first, changed, *_ = await commit(database, 1, 3, 100)
    change(database, f"UPDATE croupier.journal SET {column} {AT}", [changed.position])
    assert (await journal.tail({LOG: START}, skip=["bet"]))[LOG].cursor == first.head
    for _ in range(2):
        with journal.remembering_proofs():
            await journal.stream(first.stream, 10)
            with pytest.raises(UnvouchedEntry, match=f"Entry {changed.position} of {LOG}"):
                await journal.stream(changed.stream, 0)


async def test_a_read_that_ends_within_a_commit_is_proved_by_the_rest_of_it(database, journal):
    entries = await commit(database, 300, 300)
    assert (await journal.tail({LOG: entries[0].head}, span=5))[LOG].entries == entries[1:6]
    assert await journal.stream("a", 0, 200) == entries[:400:2]
    with journal.remembering_proofs():
        assert await journal.stream("a", 0) == entries[::2]
        assert await journal.stream("b", 0) == entries[1::2]


async def test_after_a_rotation_both_generations_vouch(database, keys, tmp_path):
    folder = shutil.copytree(keys.folder, tmp_path / "keys")
    async with Journal.connect(database.dsn("wallet"), keys=Keys(folder)) as journal:
        old = await commit(database, 2)
        assert await journal.read(LOG, 1) == old
        Keys(folder).rotate()
        new = await commit(database, 2, keys=Keys(folder))
        assert await journal.read(LOG, new[0].position - 1) == new
        assert await journal.read(LOG, 1, 2) == old
    key_ids = (
        "SELECT count(DISTINCT substr(voucher, 1, 4)) FROM croupier.journal WHERE voucher <> ''"
    )
    assert database.run(key_ids) == [(2,)]


@pytest.mark.parametrize("count", range(1, 9))
def test_the_logs_of_a_commit_share_a_signature_that_fits_only_their_own_heads(keys, count):
    heads = {log: Head(5, bytes([number]) * 32) for number, log in enumerate(TABLE_LOGS[:count])}
    vouchers = vouch_together(keys, heads)
    assert len({voucher[:68] for voucher in vouchers.values()}) == 1
    fits = {
        (log, other)
        for log, voucher in vouchers.items()
        for other, head in heads.items()
        if vouches_for(keys, other, head, voucher)
    }
    assert fits == {(log, log) for log in heads}
    assert not vouches_for(keys, LOG, heads[LOG]._replace(position=6), vouchers[LOG])
