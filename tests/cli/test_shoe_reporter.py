"""The shoe's command against a table's rules, with the moment of each call chosen."""

from croupier.cards.codes import card_named
from croupier.games.table import dealing
from croupier.games.table.view import public_view
from croupier.v1.croupier_pb2 import GetDealResponse, ReportCardResponse
from croupier_cli.shoe.reporter import CardReporter
from tests.games.holdem.driver import BETWEEN_HANDS_MS
from tests.games.physical.driver import SHOE, Holdem


class SlowCalls:
    """Each report is on its way for as long as the pause between hands."""

    def __init__(self, driver):
        self._driver = driver

    async def deal(self):
        table = self._driver.table
        return GetDealResponse(update={"version": table.version, "view": public_view(table)})

    async def report_card(self, card, step, request_id):
        driver = self._driver
        driver.wait(BETWEEN_HANDS_MS)
        driver.do(dealing.report_card(driver.table, driver.deck, dealing.read_card(card), step))
        return ReportCardResponse(deal=driver.deal_view)


async def test_a_card_that_was_scanned_between_hands_does_not_count_in_the_next(capsys):
    table = Holdem(SHOE)
    table.misdeal()

    async def lines():
        yield "As"
        assert (table.table.hand_number, table.due) == (2, "seat 2 card 1")
        yield "Kd"

    await CardReporter(None, SlowCalls(table), card_named, waits=False).report_all(lines())
    assert table.deck.cards(table.table.hand)[0] == card_named("Kd")
    assert "Code 1 was refused" in capsys.readouterr().err
