"""A hand's text: the lines that all games share, with its own game's."""

from collections.abc import Iterable
from typing import NamedTuple

from croupier.cards.card import pretty_cards
from croupier.cards.ranking import rank
from croupier.enum_words import enum_word
from croupier.games.registry import part_for
from croupier.v1.auditor_pb2 import GetHandResponse, HeldWinOutcome, HeldWinState
from croupier.v1.events_pb2 import CardsDealt, TableEvent, VoidCause
from croupier.v1.jackpot_pb2 import JackpotPrizeKind
from croupier.v1.table_pb2 import TableStatus
from croupier_console.i18n import Translator
from croupier_console.replay_text.games.registry import GAME_TEXTS
from croupier_console.replay_text.phrases import Phrases, ending_of
from croupier_console.replay_text.physical import dealing_step


class HandText(NamedTuple):
    steps: list[str]
    arithmetic: list[str]
    # By sitting: what the cards that may be seen make with the board.
    hands: dict[int, str]
    held_wins: list[str]


def narrate(hand: GetHandResponse, t: Translator) -> HandText:
    say, game = Phrases(hand, t), part_for(hand.summary.game, GAME_TEXTS)
    steps = [game.step(each.event, say) or _step(each.event, say) for each in hand.steps]
    if hand.summary.voided:
        before, _ = ending_of(hand)
        arithmetic = [say("returned", cents=before.pot_cents)]
    else:
        arithmetic = list(game.arithmetic(hand, say))
        for hit in ending_of(hand)[1].event.showdown.jackpot.hits:
            kind = enum_word(JackpotPrizeKind, hit.kind)
            arithmetic.append(say(f"hit_{kind}", player=say.player(hit.sitting)))
    # A void's summary has no board.
    board = hand.steps[-1].view.board
    hands = {
        player.sitting: say.hand(rank(player.cards + board))
        for player in hand.players
        if player.description
    }
    return HandText(steps, arithmetic, hands, [_held_win(win, t) for win in hand.held_wins])


def _held_win(win: HeldWinOutcome, t: Translator) -> str:
    key = f"replay.{'prize' if win.jackpot_id else 'held'}_{enum_word(HeldWinState, win.state)}"
    return t(key, player=t("table.seat", number=win.seat), amount=t.money(win.amount_cents))


def _step(event: TableEvent, say: Phrases) -> str:
    if line := dealing_step(event, say.t):
        return line
    player = say.player(event.sitting)
    match name := event.WhichOneof("fact") or "":
        case "cards_dealt":
            return _deal(event.cards_dealt, say)
        case "hand_shown":
            cards = pretty_cards(event.hand_shown.cards)
            return say(name, player=player, cards=cards, hand=event.hand_shown.hand)
        case "hands_shown":
            return _shows(((each.sitting, each.cards) for each in event.hands_shown.hands), say)
        case "showdown":
            shown = [(each.sitting, each.cards) for each in event.showdown.results if each.cards]
            return _shows(shown, say) if shown else say("nobody_shows")
        case "hand_voided":
            return say(f"void_{enum_word(VoidCause, event.hand_voided.cause)}")
        case "sat_out" if event.sat_out.timed_out:
            return say("timed_out", player=player)
        case "chips_bought" if say.t.counts_chips:
            return say("chips_given", player=player, cents=event.chips_bought.amount_cents)
        case "player_left" if say.t.counts_chips:
            table = event.player_left.moving_to
            return say("moved_by_tournament" if table else "eliminated", player=player, table=table)
        case "chips_bought":
            return say(name, player=player, cents=event.chips_bought.amount_cents)
        case "player_sat" if event.player_sat.called:
            return say("called", player=player)
        case "leave_requested" if table := event.leave_requested.moving_to:
            return say("to_be_moved", player=player, table=table)
        case "player_left" if table := event.player_left.moving_to:
            return say("moved", player=player, table=table, cents=event.player_left.cash_out_cents)
        case "player_left":
            return say(name, player=player, cents=event.player_left.cash_out_cents)
        case "status_changed":
            status = enum_word(TableStatus, event.status_changed.status)
            return say(name, status=say.t(f"statuses.{status}"))
        case "freeze_changed":
            return say("frozen" if event.freeze_changed.frozen else "released")
        case "clock_stepped":
            step_ms = event.clock_stepped.step_ms
            seconds = say.t.number(abs(step_ms) / 1000, 1)
            return say("clock_forward" if step_ms > 0 else "clock_back", seconds=seconds)
    return say(name, player=player, hand=event.hand)


def _deal(dealt: CardsDealt, say: Phrases) -> str:
    if dealt.board_cards:
        cards = pretty_cards(dealt.board_cards)
        return say(
            "sets_aside" if dealt.set_aside else "turns_up", count=dealt.set_aside, cards=cards
        )
    line = say("cards_dealt", count=dealt.cards_each, seats=say.seats(dealt.sittings))
    return say("dealer_takes", line=line, count=dealt.dealer_cards) if dealt.dealer_cards else line


def _shows(hands: Iterable[tuple[int, bytes]], say: Phrases) -> str:
    return "\n".join(
        say("shows", player=say.player(sitting), cards=pretty_cards(cards))
        for sitting, cards in hands
    )
