"""A tournament's chips, seats and places, followed from the journal without the rules' code."""

from collections import Counter, defaultdict

from croupier.v1 import tournament_pb2 as pb
from tests.simulator.model.guarantees import Guarantee, require

_CENTS_A_CHIP, _MOST_BLIND_CHIPS = 100, 10**10
# The default number of paid places, by the smallest field that has it. No field here reaches 24.
_PAID_FROM = {7: 3, 5: 2, 0: 1}


class TournamentHistory:
    """Give it the events of a tournament and its tables in order, and say where commits end."""

    def __init__(self, tournament_id, counts):
        self.id, self.events, self.counts = tournament_id, [], counts
        self.settings, self.level = None, 0
        self.is_paused = self.has_ended = False
        self.cancel_mode = pb.CANCEL_MODE_UNSPECIFIED
        # By entry: its player, and while it is in, what it has bought and won in chips.
        self.players, self._chips = {}, {}
        self._requests, self._disqualified, self._entries = {}, set(), set()
        # By entry: the table and the seat that the tournament gave it.
        self._seats = {}
        # By table and sitting: the entry, its seat and its stack, as the tables have them.
        self._sittings, self._stacks = {}, Counter()
        # By table: the level of a hand that is begun and not reported, and what it came to.
        self._begun, self._outcomes = {}, {}
        self._big_blinds = {}
        self._places, self._prizes = {}, Counter()
        self._spent, self._paid = Counter(), defaultdict(Counter)
        self._pool_cents = None

    def add(self, event, player_id):
        self._require(event.version == len(self.events) + 1, "a version is out of turn", event)
        self._require(not self.has_ended, "an event follows the end", event)
        self.events.append(event)
        if event.HasField("purchase_requested"):
            self.players[event.entry] = player_id
        if follow := getattr(self, f"_on_{event.WhichOneof('fact')}", None):
            follow(event)

    def add_at_table(self, event, player_id):
        table, place = int(event.table_id.rpartition("_")[2]), (event.table_id, event.sitting)
        match fact := event.WhichOneof("fact"):
            case "table_opened" | "settings_changed":
                self._big_blinds[table] = getattr(event, fact).settings.holdem.big_blind_cents
            case "player_sat":
                entry = event.player_sat.entry
                self._require(self.players[entry] == player_id, "another takes the seat", event)
                self._sittings[place] = entry, (table, event.player_sat.seat)
            case "player_left":
                del self._sittings[place]
                self._stacks.pop(place, None)
            case "chips_bought":
                self._stacks[place] += event.chips_bought.amount_cents
            case "hand_started":
                self._check_start(table, event)
            case "showdown":
                self._outcomes[table] = self._settle(event)
            case "hand_voided":
                self._outcomes[table] = {}

    def check_seats(self):
        """Holds between any two commits, so that no crash can leave a move half made."""
        at_tables = sorted(self._sittings.values())
        is_once = at_tables == sorted(self._seats.items())
        self._require(is_once, "an entry is at two tables or none", at_tables, self._seats)
        for place, (entry, _) in self._sittings.items():
            is_kept = self._stacks[place] == self._chips[entry] * _CENTS_A_CHIP
            self._require(is_kept, "a stack is not what was bought and won", place, entry)

    def _settle(self, event):
        nets = {}
        for result in event.showdown.results:
            place = event.table_id, result.sitting
            entry, _ = self._sittings[place]
            self._stacks[place] += result.net_cents
            self._chips[entry] += result.net_cents // _CENTS_A_CHIP
            self._require(self._chips[entry] >= 0, "a stack is overdrawn", event)
            if result.net_cents:
                nets[entry] = result.net_cents // _CENTS_A_CHIP
        self._require(not sum(nets.values()), "a hand makes or loses chips", event)
        return nets

    def _check_start(self, table, event):
        self._require(table in self._begun, "a table deals unasked", event)
        levels, level = self.settings.levels, self._begun[table]
        chips = levels[:level][-1].big_blind_chips * 2 ** max(0, level - len(levels))
        is_due = self._big_blinds[table] == min(chips, _MOST_BLIND_CHIPS) * _CENTS_A_CHIP
        self._require(is_due, "a hand has another level's stakes", table, level)
        self.counts["hands"] += 1

    def _on_announced(self, event):
        self.settings = event.announced.settings

    def _on_purchase_requested(self, event):
        self._requests[event.version] = event.purchase_requested

    def _on_purchase_answered(self, event):
        answer, entry, settings = event.purchase_answered, event.entry, self.settings
        asked = self._requests.pop(answer.request, None)
        self._require(asked is not None, "a purchase is answered twice", event)
        if answer.granted:
            self._spent[entry] += asked.pool_cents + asked.fee_cents + asked.bounty_cents
        if answer.too_late or not answer.granted:
            self.counts["purchases too late" if answer.too_late else "purchases declined"] += 1
        elif asked.kind == pb.PURCHASE_KIND_ENTRY:
            is_in = self.players[entry] in map(self.players.get, self._chips)
            self._require(not is_in, "a player is in twice", event)
            self._entries.add(entry)
            self._chips[entry] = settings.starting_chips
            self.counts["late entries" if self.level else "entries"] += 1
        else:
            is_rebuy = asked.kind == pb.PURCHASE_KIND_REBUY
            self._chips[entry] += settings.rebuy_chips if is_rebuy else settings.add_on_chips
            self.counts["rebuys" if is_rebuy else "add-ons"] += 1

    def _on_unregistered(self, event):
        self._entries.remove(event.entry)
        del self._chips[event.entry]

    def _on_disqualified(self, event):
        self._disqualified.add(event.entry)

    def _on_seats_drawn(self, event):
        for seat in event.seats_drawn.seats:
            self.counts["moves by a draw"] += seat.entry in self._seats
            self._seats[seat.entry] = seat.table, seat.seat

    def _on_player_moved(self, event):
        self._seats[event.entry] = event.player_moved.to.table, event.player_moved.to.seat
        self.counts["moves to balance"] += 1

    def _on_hands_begun(self, event):
        self._require(self._seats.keys() == self._chips.keys(), "an entry has no seat", event)
        self._require(not self.is_paused, "a hand begins in a pause", event)
        paid = next(places for least, places in _PAID_FROM.items() if len(self._entries) >= least)
        if len({table for table, _ in self._seats.values()}) > 1 and len(self._chips) == paid + 1:
            self._require(not self._begun, "a table runs ahead in hand-for-hand", event)
            self.counts["hand-for-hand rounds"] += 1
        for hand in event.hands_begun.hands:
            self._require(hand.table not in self._begun, "a hand is never reported", event)
            self._begun[hand.table] = self.level

    def _on_hand_ended(self, event):
        ended = event.hand_ended
        self._require(self._begun.pop(ended.table, 0), "a hand is reported twice", event)
        is_true = self._outcomes.pop(ended.table, None) == {
            each.entry: each.net_chips for each in ended.results
        }
        self._require(is_true, "a hand is reported wrongly", event)

    def _on_eliminated(self, event):
        for entry in (knockout.entry for knockout in event.eliminated.knockouts):
            is_out = self._chips.pop(entry) == 0 or entry in self._disqualified
            self._require(is_out, "a player goes out with chips", event)
            self._seats.pop(entry, None)

    def _on_placed(self, event):
        for placed in event.placed.places:
            self._require(placed.entry not in self._places, "an entry has two places", event)
            self._places[placed.entry] = placed.place
            self._prizes[placed.entry] = placed.prize_cents

    def _on_entries_closed(self, event):
        self._pool_cents = event.entries_closed.pool_cents

    def _on_paid(self, event):
        self._paid[event.paid.kind][event.entry] += event.paid.amount_cents
        self.counts["payouts"] += 1

    def _on_level_begun(self, event):
        self.level += 1

    def _on_pause_changed(self, event):
        self.is_paused = event.pause_changed.paused

    def _on_clock_moved(self, event):
        is_in_play = self.level and not self.cancel_mode
        self.counts["failovers in mid-event"] += bool(event.clock_moved.outage and is_in_play)

    def _on_cancelled(self, event):
        self.cancel_mode = event.cancelled.mode

    def _on_ended(self, event):
        self.has_ended, self._seats = True, {}
        self._require(not self._requests, "it ends with a purchase open", self._requests)
        self.counts["cancelled" if self.cancel_mode else "played to the end"] += 1
        if self.cancel_mode == pb.CANCEL_MODE_ROLL_BACK:
            is_back = self._paid[pb.PAYOUT_KIND_REFUND] == self._spent
            self._require(is_back, "a roll back keeps money", self._paid, self._spent)
            return
        self._require(self._places.keys() == self._entries, "an entry has no place", self._places)
        places = sorted(self._places.values())
        has_no_gap = all(place == places.index(place) + 1 for place in places)
        self._require(has_no_gap, "the places have a gap", places)
        is_paid = self._paid[pb.PAYOUT_KIND_PRIZE] == self._prizes
        self._require(is_paid, "a prize is not paid once", self._paid, self._prizes)
        # A disqualified player's bounty joins the prizes, and a roll forward drops the guarantee.
        if not (self._disqualified or self.cancel_mode):
            is_pool = self._prizes.total() == self._pool_cents >= self.settings.guarantee_cents
            self._require(is_pool, "the prizes are not the pool", self._prizes, self._pool_cents)

    def _require(self, holds, finding, *evidence):
        require(holds, Guarantee.TOURNAMENTS, finding, self.id, *evidence)
