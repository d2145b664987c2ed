"""When the croupier's screen takes a card, and its forms sent twice."""

from croupier.client.croupier import Croupier
from croupier.games.table import pit
from croupier.games.table.view import public_view
from croupier.v1.access_pb2 import ROLE_CROUPIER
from croupier.v1.events_pb2 import Showdown
from croupier.v1.table_pb2 import TABLE_STATUS_OPEN, TABLE_STATUS_PAUSED
from croupier_console.i18n import translator_for
from croupier_console.pages.dealing.screen import halt_of_dealing
from croupier_console.web.templating import macros_in
from tests.console.harness import console_harness
from tests.games.physical.driver import KEYED, GrandPrix, Holdem


def test_a_hand_in_play_is_dealt_to_its_end_at_a_frozen_table_but_not_at_a_paused_one():
    table = Holdem(KEYED)

    def halt():
        return halt_of_dealing(public_view(table.table))

    table.do(pit.set_frozen(True))
    table.set_status(TABLE_STATUS_PAUSED)
    assert halt() == "paused"
    table.set_status(TABLE_STATUS_OPEN)
    assert halt() is None
    table.confirm()
    table.fold_round()
    assert (halt(), table.due) == (None, "result")
    table.confirm()
    assert halt() == "frozen"


def test_the_result_that_the_croupier_confirms_says_who_wins_from_the_jackpot():
    table = GrandPrix(KEYED, players=2)
    showdown = Showdown(
        results=[{"sitting": 1}, {"sitting": 2}], jackpot={"hits": [{"sitting": 2}]}
    )
    draw, view = macros_in("dealing/parts.html").results, public_view(table.table)
    _, loser, winner = draw(translator_for("en"), view, showdown, {1: 1, 2: 2}).split("<tr>")
    assert "Jackpot prize" in winner and "Jackpot prize" not in loser


async def test_a_move_to_another_table_that_is_sent_twice_acts_once(floor):
    async with console_harness(floor) as harness:
        first, second = [await harness.table("grand-prix-keyed") for _ in range(2)]
        mover, relief = [await harness.person(ROLE_CROUPIER) for _ in range(2)]

        async def croupier_at(table_id):
            return (await Croupier(harness._dealers, table_id).deal()).croupier_id

        await mover.submit(f"/deal/{first}", "/take")
        mover_id = await croupier_at(first)
        action, fields = await mover.form(f"/deal/{second}", "/take")
        await mover.post(action, data=fields)
        assert (await croupier_at(first), await croupier_at(second)) == ("", mover_id)

        await relief.submit(f"/deal/{second}", "/take")
        assert (await mover.post(action, data=fields)).status_code == 200
        assert await croupier_at(second) not in ("", mover_id)
