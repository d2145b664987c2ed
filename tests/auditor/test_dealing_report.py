"""What the auditor tells of hands with physical cards: the report, replays and hand histories."""

import io
import tomllib
from collections import Counter

import pytest
from pokerkit import HandHistory

from croupier.cards.card import DECK, format_cards, parse_cards
from croupier.games.events import Fact
from croupier.phh.replay import replay_hand
from croupier.posted_rules import LANGUAGES
from croupier.v1.access_pb2 import ROLE_AUDITOR, ROLE_PLAYER
from croupier.v1.events_pb2 import VOID_CAUSE_MISDEAL
from croupier_auditor.offline.exports import HandHistories
from croupier_cli.render.report import sheet_text
from croupier_console.i18n import translator_for
from croupier_console.replay_text.hand import narrate
from croupier_console.table_view.replay import scenes_of
from tests.auditor.exporting import assert_export_answers_alike, filled_sheets
from tests.auditor.journal_builder import GRAND_PRIX, HOLDEM
from tests.auditor.test_physical import EVERY_TABLE, PhysicalTable
from tests.auditor.test_service import as_role
from tests.games.physical.driver import CROUPIER, KEYED, SHOE, SUPERVISOR

MISSING = "2c 7h Td Qs As"


class ShortDeck(PhysicalTable):
    def unseen(self):
        out = {*self.deck.cards(self.table.hand), *parse_cards(MISSING)}
        return self.dice.choice(sorted(set(DECK) - out))


def events_of(table):
    return [Fact.decode(entry.body, entry.private).event for entry in table.entries]


async def auditor_of(builder, services):
    builder.close().store(services.database)
    await services.start("auditor")
    auditor = as_role(services, ROLE_AUDITOR, "staff:ida")
    await auditor.caught_up()
    return auditor


async def test_the_report_finds_a_short_deck_and_leaves_an_honest_one_alone(
    builder, services, tmp_path
):
    short = ShortDeck(builder, GRAND_PRIX, KEYED)
    short.take("owner")
    short.play(120)
    honest = PhysicalTable(builder, HOLDEM, SHOE)
    honest.mishaps = 0.02
    events = events_of(honest.play(60))
    auditor = await auditor_of(builder, services)
    report = await auditor.report(all_time=True, sheets=["dealing", "suspect_cards"])
    rows = {row.table_id or row.croupier_id: row for row in report.dealing}

    assert list(rows) == [GRAND_PRIX, HOLDEM, "owner", CROUPIER]
    assert (rows[GRAND_PRIX].too_seldom, rows[GRAND_PRIX].too_often) == (MISSING, "")
    assert rows["owner"].too_seldom == MISSING
    assert {(row.card, row.seen) for row in report.suspect_cards} == {
        (card, 0) for card in MISSING.split()
    }
    assert f"TOO SELDOM: {MISSING}" in sheet_text(report, "dealing")
    bets = (await auditor.report(all_time=True, sheets=["returns"])).returns
    net, base = sum(b.players_net_cents for b in bets), sum(b.base_bets_cents for b in bets)
    assert rows[GRAND_PRIX].actual_return == 1 + net / base

    row = rows[HOLDEM]
    facts = Counter(event.WhichOneof("fact") for event in events)
    assert (row.too_seldom, row.too_often, row.HasField("actual_return")) == ("", "", False)
    assert (row.hands, row.voids) == (facts["showdown"], facts["hand_voided"])
    assert row.corrections == facts["card_corrected"] > 0
    assert row.mishaps == facts["card_exposed"] + facts["board_returned"]
    assert row.misdeals == sum(event.hand_voided.cause == VOID_CAUSE_MISDEAL for event in events)
    assert row.cards_seen == sum(len(event.showdown.board) for event in events)
    given = await assert_export_answers_alike(auditor, builder.keys, tmp_path, sample=True)
    assert filled_sheets(given) >= {"dealing", "suspect_cards"}


@pytest.mark.parametrize("hands", [4, pytest.param(50, marks=pytest.mark.long)])
@pytest.mark.parametrize(("game", "cards"), EVERY_TABLE)
async def test_every_hand_is_replayed_with_its_rulings_and_no_hidden_card(
    builder, services, game, cards, hands
):
    table = PhysicalTable(builder, game, cards)
    table.mishaps = 0.15
    table.play(hands)
    while {"card_corrected", "showdown"} - {e.WhichOneof("fact") for e in events_of(table)}:
        table.play(1)
    auditor, player = await auditor_of(builder, services), as_role(services, ROLE_PLAYER, "p-0")
    corrections = []
    for summary in (await auditor.find_hands(player_id="p-0")).hands:
        hand, own = await auditor.hand(game, summary.hand), await player.hand(game, summary.hand)
        assert (hand.croupier_id, hand.receipt) == (CROUPIER, "")
        assert "physical cards" in hand.steps[0].text
        assert (own.croupier_id, list(own.corrections)) == ("", [])
        revealed = await auditor.hand(game, summary.hand, reveal=True, reason="A dispute")
        corrections += hand.corrections
        if results := hand.steps[-1].event.showdown.results:
            shown = {each.sitting: each.cards for each in results}
            assert {each.sitting: each.cards for each in hand.players} == shown
            [me] = [each for each in own.players if each.player_id]
            assert me.cards == shown[me.sitting] or (cards == SHOE and not shown[me.sitting])
            assert me.cards or cards == KEYED
        for t in map(translator_for, LANGUAGES):
            assert len(narrate(revealed, t).steps) == len(scenes_of(own, t, "p-0"))
    assert {(each.staff_id, each.reason) for each in corrections} == {(SUPERVISOR, "misread")}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("dealt", [45, pytest.param(150, marks=pytest.mark.long)])
@pytest.mark.parametrize(("cards", "mark"), [(SHOE, "shoe"), (KEYED, "keyed")])
def test_hand_histories_have_the_corrected_cards_and_replay_to_the_cent(
    builder, cards, mark, dealt
):
    table = PhysicalTable(builder, HOLDEM, cards)
    table.mishaps = 0.1
    table.play(dealt)
    builder.close().verify(observer=HandHistories(out := io.BytesIO()))
    hands = list(tomllib.loads(out.getvalue().decode()).values())
    boards = [event.showdown.board for event in events_of(table) if event.HasField("showdown")]
    assert len(hands) == len(boards) > dealt / 3
    for fields, board in zip(hands, boards, strict=True):
        turned = [action[5:] for action in fields["actions"] if action.startswith("d db")]
        assert (fields["_cards"], "".join(turned)) == (mark, format_cards(board))
        outcome = replay_hand(fields)
        assert (outcome.verdict, outcome.reason) == ("agrees", None), fields
    assert ("????" in out.getvalue().decode()) == (cards == KEYED)
    for history in HandHistory.loads_all(out.getvalue().decode()):
        *_, state = history
        assert not state.status
