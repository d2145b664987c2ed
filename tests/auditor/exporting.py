"""Puts every question to a running auditor and to its export."""

from itertools import combinations

from croupier.client.report_csv import SHEETS
from croupier.refusals import Refused
from croupier.v1.reports_pb2 import EventFilter
from croupier_auditor.exported.floor import ExportedFloor


async def fetched(auditor, path, since=None):
    with path.open("wb") as out:
        return await auditor.fetch_export(out, since)


async def assert_export_answers_alike(live, keys, folder, *, sample=False):
    """Gives the answers, by question. It asks again if the floor was not yet at rest.

    With `sample`, it asks about only some of the hands, players and moments.
    """
    path, ends, later = folder / "compared.zip", {}, None
    while ends != later:
        # The auditor journals its findings as it goes, and the export must have them.
        await live.caught_up()
        ends = await fetched(live, path) | {"audit": 0}
        await live.caught_up()
        with ExportedFloor.open(path, keys.folder) as export:
            last_day = (await export.auditor.report(all_time=True, sheets=["vault"])).last_day
            expected = await answers(live, last_day, sample)
            given = await answers(export.auditor, last_day, sample)
        later = await fetched(live, path, ends) | {"audit": 0}
    for question, answer in expected.items():
        assert given[question] == answer, f"{question}\n{given[question]}\n{answer}"
    return expected


def filled_sheets(given):
    """The sheets that had rows to compare."""
    whole = next(answer for question, answer in given.items() if "all_time" in question)
    return {sheet for sheet in SHEETS if getattr(whole, sheet)}


async def answers(auditor, last_day, sample):
    given = {}

    async def ask(call, *arguments, **options):
        try:
            result = getattr(auditor, call)(*arguments, **options)
            answer = [each async for each in result] if call == "replay" else await result
        except Refused as refused:
            answer = refused.reason, refused.message
        given[f"{call} {arguments} {options}"] = answer
        return answer

    async def pages(call, *arguments, **options):
        found = [await ask(call, *arguments, **options)]
        while token := found[-1].next_page_token:
            # A search's token ends with the time of asking, so it is no part of the answer.
            found[-1].next_page_token = "more"
            found.append(await getattr(auditor, call)(*arguments, **options, page_token=token))
            given[f"{call} {arguments} {options} page {len(found)}"] = found[-1]
        if call == "find_hands":
            # On a busy machine, a new checkpoint can outlast the moment that a search waits.
            for page in found:
                page.behind = False
        return found

    await ask("calendar")
    hands = [hand for page in await pages("find_hands", page_size=7) for hand in page.hands]
    tables = sorted({hand.table_id for hand in hands})
    players = sorted({each for hand in hands for each in hand.player_ids})
    moments = sorted({hand.ended_ms for hand in hands})
    moments = [1, *moments[:: len(moments) // 4 + 1], 2**45]
    if sample:
        hands, players, moments = hands[::11], players[::3], [*moments[:-1:2], moments[-1]]
    for hand in hands:
        await ask("hand", hand.table_id, hand.hand)
    for table in [*tables, "no-such-table"]:
        await pages("find_hands", table_id=table, min_size_cents=500)
        await ask("hand", table, 10**6)
        await ask("replay", table_id=table, hand=2)
        await ask("past_table", table, version=9)
        for moment in moments:
            await ask("past_table", table, at_ms=moment)
            await ask("replay", table_id=table, from_ms=moment, until_ms=moment + 30_000)
    for player in [*players, "nobody"]:
        await pages("find_hands", player_id=player, from_ms=moments[1], until_ms=moments[-2] + 1)
        await ask("replay", player_id=player)
        for moment in moments:
            await ask("past_balance", player, moment)
    for player, other in combinations(players[:5], 2):
        await pages("find_hands", player_id=player, with_player_ids=[other])
    await pages("find_hands", min_size_cents=2_000)

    for total in False, True:
        report = await ask("report", "", last_day, sheets=SHEETS, all_time=True, total=total)
        days = report.first_day, last_day
        await ask("report", *days, time_zone="Asia/Kathmandu", cut_off="18:15", total=total)
        await ask("report", *days, sheets=["players"], player_ids=players[:2], total=total)
    for day in sorted({row.day for row in report.significant_events})[:4]:
        await ask("report", day)
    for wanted in (
        EventFilter(),
        EventFilter(hide_routine=True),
        EventFilter(kinds=["hand_voided", "staff_added"]),
        EventFilter(staff_id="one", text="COMPTÉ"),
        EventFilter(subject=tables[0]),
    ):
        await pages("find_events", *days, filter=wanted, page_size=3)
    return given
