"""Seeded tournaments from the first entry to the last prize, with everything that people do."""

import random
from collections import Counter
from contextlib import suppress

import pytest

from croupier.games.table import play, seating
from croupier.refusals import Refused
from croupier.tournament_ids import table_id
from croupier.tournaments import deals, director, pit, purchases
from croupier.tournaments.evolve import chips_sold
from croupier.tournaments.snapshot import dump_tournament, load_tournament
from croupier.v1 import tournament_pb2 as pb
from croupier.v1.action_pb2 import Action
from croupier.v1.events_pb2 import VOID_CAUSE_SUPERVISOR
from tests.tournaments.room import START_MS, Room, level, settings_of


def random_settings(rng):
    ante, bounty_cents = rng.choice([0, 7, 20]), rng.choice([0, 3_33])
    fields = {
        "levels": [level(10 * n, 20 * n, ante * n, 30_000, 4_000 * (n % 2)) for n in (1, 2, 3, 5)],
        "big_blind_ante": rng.random() < 0.5,
        "limit": rng.choice([1, 1, 2, 3]),
        "seats": rng.choice([2, 3, 6, 9, 10]),
        "starting_chips": 400,
        "buy_in_cents": 9_04,
        "bounty_cents": bounty_cents,
        "progressive": bool(bounty_cents) and rng.random() < 0.5,
        "guarantee_cents": rng.choice([0, 300_01]),
        "starts_ms": START_MS + 1_000,
        "min_entries": 2,
        "max_entries": 60,
        "action_ms": 10_000,
        "between_hands_ms": 300,
    }
    if rng.random() < 0.6:
        fields |= {"late_level": rng.randint(1, 2), "re_entries": rng.randint(0, 2)}
    if rng.random() < 0.5:
        fields |= {"rebuy_level": 1, "rebuy_cents": 5_00, "rebuy_chips": 400, "rebuy_ms": 2_000}
        fields |= {"add_on_cents": 4_00, "add_on_chips": 600}
    return settings_of(**fields)


class Crowd:
    """Players, a wallet and a pit that each do something now and then."""

    def __init__(self, room, rng):
        self.room, self.rng, self.tournament = room, rng, room.tournament
        self.players = [f"p{number}" for number in range(rng.randint(3, 40))]
        self.agreeable = rng.random() < 0.3
        pit_weight = rng.choice([0, 0, 1])
        self.deeds = {
            self.act: 400,
            self.wait: 100,
            self.buy: 60,
            self.answer: 60,
            self.come_or_go: 10,
            self.talk_of_a_deal: 10,
            self.pause: 2,
            self.disqualify: pit_weight,
            self.void: pit_weight,
            self.cancel: pit_weight / 3,
        }

    def do_something(self):
        [deed] = self.rng.choices(list(self.deeds), list(self.deeds.values()))
        with suppress(Refused):
            deed(self.rng.choice(self.players))

    def act(self, _):
        if playing := [table for table in self.room.tables.values() if table.hand]:
            table = self.rng.choice(playing)
            for sitting in table.hand.waiting_for:
                option = self.rng.choice(table.hand.options(sitting))
                cents = self.rng.choice([option.min_cents] * 3 + [option.max_cents])
                self.room.act(table, Action(kind=option.kind, amount_cents=cents))

    def wait(self, _):
        self.room.wait(self.rng.randint(1, 800))

    def buy(self, player):
        decide = self.rng.choice(
            [purchases.register, purchases.rebuy, purchases.add_on] * 3 + _RARE
        )
        self.room.do(decide(self.tournament, player))

    def answer(self, _):
        if requests := list(self.tournament.purchases):
            granted = self.rng.random() < 0.9
            self.room.do(purchases.answer(self.tournament, requests[0], granted=granted))

    def come_or_go(self, player):
        if self.tournament.playing(player).table:
            table, sitting = self.room.table_of(player), self.room.sitting(player)
            decide = seating.sit_in if sitting.sitting_out else seating.sit_out
            self.room.at_table(table, decide(table, sitting.id))

    def talk_of_a_deal(self, player):
        if deal := self.tournament.deal:
            for entry in [each for each in self.tournament.left if each not in deal.agreed]:
                player = self.tournament.entrants[entry].player_id
                self.room.do(
                    deals.answer(self.tournament, player, deal.offer, agreed=self.agreeable)
                )
        else:
            method = self.rng.choice([pb.DEAL_METHOD_ICM, pb.DEAL_METHOD_CHIPS])
            self.room.do(deals.propose(self.tournament, player, method, {}))

    def pause(self, _):
        is_paused = self.tournament.paused_ms is not None
        self.deeds[self.pause] = 2 if is_paused else 100
        self.room.do(pit.set_paused(self.tournament, paused=not is_paused))

    def disqualify(self, player):
        self.room.do(pit.disqualify(self.tournament, player))

    def void(self, player):
        if self.tournament.playing(player).table:
            table = self.room.table_of(player)
            deck = self.room.decks.get(table.id)
            self.room.at_table(
                table, play.void_hand(table, table.hand_number, deck, VOID_CAUSE_SUPERVISOR)
            )

    def cancel(self, _):
        self.room.do(pit.cancel(self.tournament, self.rng.choice([1, 2])))


_RARE = [purchases.unregister, purchases.decline_rebuy]


def check_seats_and_chips(room):
    tournament = room.tournament
    if not tournament.left or tournament.cancel_mode:
        return
    at_tables = Counter(
        (table.id, sitting.seat, sitting.entry, sitting.stack_cents // 100)
        for table in room.tables.values()
        for sitting in table.sittings.values()
    )
    entrants = [tournament.entrants[each] for each in tournament.left]
    assert at_tables == Counter(
        (table_id("test-1", each.table), each.seat, each.number, each.chips)
        for each in entrants
        if each.number not in tournament.unseated
    )
    assert len({each.player_id for each in entrants}) == len(entrants)
    assert sum(each.chips for each in entrants) == tournament.chips_in_play
    for number, seats in tournament.tables.items():
        hand = room.tables[table_id("test-1", number)].hand
        assert (hand is None) == (number in tournament.idle)
        assert not hand or (hand.start.small_blind_seat, hand.start.big_blind_seat) == seats.blinds


def check_balance(room):
    """Tables that are all between hands are level, and as few as can be."""
    tournament, sizes = room.tournament, [len(table.sittings) for table in room.tables.values()]
    is_held = tournament.paused_ms or tournament.deal or tournament.cancel_mode
    is_held = is_held or (tournament.is_hand_for_hand and tournament.busts)
    if tournament.left and sizes and tournament.all_idle and not is_held:
        assert max(sizes) - min(sizes) < 2
        assert len(sizes) == -(-sum(sizes) // tournament.settings.seats)


@pytest.mark.parametrize(
    "seed", [*range(24), *(pytest.param(s, marks=pytest.mark.long) for s in range(24, 60))]
)
def test_a_whole_event(seed):
    rng = random.Random(seed)
    room = Room(random_settings(rng), seed)
    crowd, tournament = Crowd(room, rng), room.tournament
    room.enter(*crowd.players[: rng.randint(1, len(crowd.players))])
    for step in range(100_000):
        if tournament.ended:
            break
        crowd.do_something()
        check_seats_and_chips(room)
        check_balance(room)
        if step % 200 == 0:
            assert load_tournament(dump_tournament(tournament)) == tournament
            # No step is due before the director says that it must be woken.
            wake_ms = director.wake_ms(tournament, room.now_ms) or room.now_ms + 10**9
            assert not director.next_step(tournament, room.secrets.secret, wake_ms - 1)

    assert tournament.ended and not room.tables and not sum(room.paid.values())
    entrants = list(tournament.entrants.values())
    if tournament.cancel_mode == pb.CANCEL_MODE_ROLL_BACK:
        assert not any(room.paid.values())
        return
    placed = [each for event in room.facts("placed") for each in event.places]
    assert sorted(each.entry for each in placed) == sorted(tournament.entrants)
    for each in entrants:
        assert each.place == 1 + sum(other.place < each.place for other in entrants)
    pool_cents = tournament.pool_cents + tournament.overlay_cents
    assert sum(each.prize_cents for each in entrants) == pool_cents
    if not tournament.cancel_mode:
        assert pool_cents >= tournament.settings.guarantee_cents
        assert room.paid[""] == tournament.overlay_cents - 10_00 * len(entrants)
    if not room.facts("disqualified"):
        sold = sum(
            chips_sold(tournament, pb.PURCHASE_KIND_ENTRY)
            + each.rebuys * 400
            + each.has_add_on * 600
            for each in entrants
        )
        assert sum(each.chips for each in entrants) == sold
