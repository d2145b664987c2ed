"""The auditor gives the same answers wherever history is: in the database, in files, or in both."""

import asyncio
from base64 import urlsafe_b64encode

import pytest

from croupier.journal import LEDGER_LOG
from croupier.refusals import Refused
from croupier.v1.access_pb2 import ROLE_PLAYER
from croupier_auditor.checkpoints.format import heads_of
from croupier_auditor.index import archive_parts, indexer
from croupier_auditor.live import checkpoint_signer
from croupier_auditor.offline.rebuild import drop_derived_data
from croupier_auditor.queries import search
from tests.auditor.archiving import StoredJournal
from tests.auditor.exporting import assert_export_answers_alike
from tests.auditor.journal_builder import GRAND_PRIX, HOLDEM
from tests.auditor.test_acknowledgements import PAST, acknowledge
from tests.auditor.test_clocks import folding, step
from tests.auditor.test_past_hands import show
from tests.auditor.test_service import DAY, HOUR_MS, as_role, replayed
from tests.support.waiting import eventually

PLAYER, SEATMATE = f"{HOLDEM}-0", f"{HOLDEM}-1"


@pytest.fixture
def stored(builder, services, monkeypatch):
    """Its files have small parts and many snapshots of the books, so that answers span several."""
    monkeypatch.setattr(archive_parts, "_HANDS_PER_PART", 7)
    monkeypatch.setattr(indexer, "_LEDGER_ENTRIES_PER_SNAPSHOT", 30)
    monkeypatch.setattr(checkpoint_signer, "INTERVAL_S", 0.2)
    monkeypatch.setattr(search, "MAX_PAGE", 9)
    monkeypatch.setattr(search, "DEFAULT_PAGE", 9)
    return StoredJournal(builder, services.database)


def write_history(builder):
    """Gives three checkpoints to cut at, and some moments."""
    holdem, prix = folding(builder.open(HOLDEM)), builder.open(GRAND_PRIX)
    builder.open(HOLDEM, "quiet").play(1)
    cuts, moments = [], [builder.now_ms - HOUR_MS]
    for step_ms in HOUR_MS, -HOUR_MS - 60_000, 0:
        for _ in range(2):
            holdem.play(22)
            prix.play(2)
            builder.settle()
            moments.append(builder.now_ms - 9_000)
            step_ms = step_ms and step(builder, step_ms, holdem, prix)
        prix.begin()
        prix.move()
        builder.sign()
        cuts.append(builder.checkpoints.last())
        # These belong to hands that the cut has passed.
        show(holdem, next(iter(holdem.table.finished.unshown)), holdem.deck.secret)
        prix.void()
    return cuts, [*moments, builder.now_ms + HOUR_MS]


async def outcome(call):
    try:
        return await call
    except Refused as refused:
        return refused.reason


async def all_pages(auditor, **request):
    """Each page's hands and token, but for the token's last part, which is the present time."""
    pages, token = [], ""
    while token or not pages:
        page = await auditor.find_hands(page_token=token, **request)
        pages.append((list(page.hands), (token := page.next_page_token).rpartition(".")[0]))
    return pages


async def answers(services, moments):
    staff, player = as_role(services), as_role(services, ROLE_PLAYER, PLAYER)
    assert (await staff.caught_up()).finding_count == 0
    spans = [{"from_ms": moments[2]}, {"from_ms": moments[1], "until_ms": moments[5]}]
    filters = [{}, {"table_id": "quiet"}, {"player_id": f"{GRAND_PRIX}-1"}, {"player_id": "nobody"}]
    filters += [{"min_size_cents": 1_000}, {"table_id": HOLDEM, "player_id": PLAYER}, *spans]
    filters += [{"player_id": PLAYER, "with_player_ids": [each]} for each in (SEATMATE, "quiet-0")]
    calls = {f"search {each}": all_pages(staff, **each) for each in filters}
    calls["own hands"] = all_pages(player, page_size=8)
    calls["report"] = staff.report(DAY)
    calls["own replay"] = replayed(player, **spans[1])
    calls["player's replay"] = replayed(staff, player_id=f"{GRAND_PRIX}-1")
    for table_id, hands in {HOLDEM: (1, 20, 41, 44, 45, 132, 133, 134), GRAND_PRIX: (5, 6)}.items():
        for hand in hands:
            calls[f"{table_id} {hand}"] = staff.hand(table_id, hand)
            calls[f"own {table_id} {hand}"] = player.hand(table_id, hand)
            calls[f"replay {table_id} {hand}"] = replayed(staff, table_id=table_id, hand=hand)
    calls["receipt"] = as_role(services, ROLE_PLAYER, f"{GRAND_PRIX}-0").hand(GRAND_PRIX, 2)
    for span in ({}, {"after_version": 300}, *spans):
        calls[f"replay {span}"] = replayed(staff, table_id=HOLDEM, **span)
    for at_ms in moments:
        calls[f"balance {at_ms}"] = staff.past_balance(f"{GRAND_PRIX}-0", at_ms)
        for table_id in HOLDEM, "quiet":
            calls[f"{table_id} at {at_ms}"] = staff.past_table(table_id, at_ms=at_ms)
    calls["version"] = staff.past_table(HOLDEM, version=200)
    return {name: await outcome(call) for name, call in calls.items()}


def count(services, table):
    return services.database.run(f"SELECT count(*) FROM croupier.{table}")[0][0]


@pytest.mark.parametrize("sample", [True, pytest.param(False, marks=pytest.mark.long)])
async def test_every_answer_is_the_same_after_a_cut_in_its_export_and_after_a_rebuild(
    builder, stored, services, sample
):
    cuts, moments = write_history(builder)
    builder.close().store(services.database)
    host = await services.start("auditor")
    before = await answers(services, moments)
    assert (
        sum(len(hands) for hands, _ in before["search {}"]) == count(services, "audit_hands") > 140
    )
    assert before[f"{HOLDEM} 44"].steps[-1].event.HasField("hand_shown")
    assert before["receipt"].receipt and before[f"{HOLDEM} 134"] == "HAND_NOT_FOUND"
    revealed = await as_role(services).hand(HOLDEM, 3, reveal=True, reason="A dispute")

    for number, checkpoint in enumerate([*cuts, builder.checkpoints.last()]):
        await asyncio.to_thread(stored.archive, checkpoint)
        if number == 1 or not sample:
            assert await answers(services, moments) == before
        if number == 1:
            live = as_role(services)
            await assert_export_answers_alike(live, services.keys, services.folder, sample=sample)
    assert await as_role(services).hand(HOLDEM, 3, reveal=True, reason="Again") == revealed
    assert count(services, "audit_hands") == 0 and count(services, "audit_snapshots") == 1

    await services.stop(host)
    drop_derived_data(services.database.dsn())
    await services.start("auditor")
    assert await answers(services, moments) == before
    assert count(services, "audit_hands") == 0 and count(services, "audit_snapshots") == 1


async def test_the_service_goes_on_from_before_or_at_a_cut(builder, stored, services):
    table = builder.open(HOLDEM).play(21)
    for hands_while_stopped in 0, 2, 0:
        builder.settle()
        builder.store(services.database)
        host = await services.start("auditor")
        assert (await as_role(services).caught_up()).finding_count == 0
        pages = await all_pages(as_role(services))
        hands = [each.hand for page, _ in pages for each in page]
        assert hands == list(range(table.table.hand_number, 0, -1))
        await services.stop(host)
        if hands_while_stopped:
            table.play(hands_while_stopped).begin()
            builder.store(services.database)
            await asyncio.to_thread(stored.sign_database)
        await asyncio.to_thread(stored.archive, builder.checkpoints.last())
        table.play(1)
        builder.deposit(PLAYER, 100)


async def test_a_recall_or_a_search_opens_only_the_files_with_its_answer(builder, stored, services):
    table, files = folding(builder.open(HOLDEM)), []
    for number in range(4):
        table.play(50)
        builder.open(HOLDEM, f"t{number}").play(1)
        acknowledge(builder, [PAST])
        builder.settle()
        files.append(stored.archive())
    host = await services.start("auditor")
    await as_role(services).caught_up()
    await services.stop(host)
    for file in files[0], files[3]:
        file.unlink()
    host, auditor = await services.start("auditor"), as_role(services)
    assert (await auditor.caught_up()).acknowledged_count == 1

    page = await host.journal.read(LEDGER_LOG, 100, limit=20)
    assert [entry.position for entry in page] == list(range(101, 121))
    assert (await auditor.hand(HOLDEM, 65)).summary.hand == 65
    assert (await auditor.hand(HOLDEM, 101)).summary.hand == 101
    for request in {"player_id": "t1-0"}, {"table_id": "t1"}:
        [found] = (await auditor.find_hands(**request)).hands
    assert found in (await auditor.find_hands(until_ms=found.ended_ms + 1, page_size=5)).hands
    for call in auditor.hand(HOLDEM, 5), auditor.find_hands(table_id="t0"):
        with pytest.raises(Refused, match=files[0].name) as refused:
            await call
        assert str(stored.folder) not in str(refused.value)


async def test_a_follower_gets_each_hand_once_while_they_are_archived(builder, stored, services):
    table, hands = folding(builder.open(HOLDEM)).play(11), []
    builder.close().store(services.database)
    await services.start("auditor")
    await as_role(services).caught_up()

    async def follow():
        async for event in as_role(services, ROLE_PLAYER, PLAYER).replay(follow=True):
            hands.extend([event.hand] * event.HasField("showdown"))

    following = asyncio.create_task(follow())
    for _ in range(3):
        await eventually(lambda: len(hands) >= table.table.hand_number)
        table.play(2)
        builder.settle()
        builder.store(services.database)

        async def signed():
            last = (await as_role(services).status()).last_checkpoint
            return heads_of(last)[table.log].position == builder.chains[table.log].position and last

        await asyncio.to_thread(stored.archive, await eventually(signed))
    await eventually(lambda: len(hands) >= 17)
    following.cancel()
    assert hands == list(range(1, 18))


async def test_no_file_holds_a_hands_secret_in_the_clear(builder, stored):
    table = folding(builder.open(HOLDEM))
    secrets = {table.play(1).deck.secret for _ in range(21)}
    table.begin()
    secrets.add(table.deck.secret)
    stored.archive()
    content = stored.unpacked()
    assert len(secrets) == 22 and table.id.encode() in content
    for secret in secrets:
        forms = secret, secret.hex().encode(), *base64_forms(secret)
        assert not any(form in content for form in forms)


def base64_forms(secret):
    """Its middle in base64, at each of the three offsets that it may have in a longer message."""
    return [urlsafe_b64encode(secret[start : start + 24]) for start in range(3)]
