"""Two sets of books: the tables', from their events alone, and the ledger's, which must agree."""

from collections import Counter, defaultdict, deque
from itertools import count
from typing import NamedTuple

from croupier.v1.ledger_pb2 import LedgerEvent
from tests.simulator.model.guarantees import Guarantee, require
from tests.simulator.model.jackpots import Jackpots

_SETTLED_AS = {
    "showdown": ["hand_settled"],
    "player_left": ["cashed_out"],
    "announced": ["tournament_noted"],
    "paid": ["prize_paid", "bounty_paid", "purchase_refunded"],
    "overlay_changed": ["overlay_posted"],
    "ended": ["tournament_closed"],
}
_DECLINED = ("buy_in_declined", "purchase_declined")


class _Due(NamedTuple):
    """A table event that the ledger has yet to answer."""

    position: int
    # Counts through all logs, in the order of their commits.
    number: int
    fact: str
    postings: dict[str, int]


class Money:
    def __init__(self):
        self.balances = Counter()
        self.ledger, self.jackpots = {}, Jackpots()
        # Each player's account after each of its changes, with the ledger position.
        self.statements = defaultdict(lambda: [(0, 0)])
        self.position = 0
        self._stacks = {}
        # By player: cash brought, less cash taken, and what the tables say that they won.
        self._worth = Counter()
        self._due, self._numbers = defaultdict(deque), count()
        # The wallet's answers that a table has yet to hear.
        self._granted = {}

    def table_entry(self, entry, event, players):
        chips = f"chips:{entry.stream}:{event.sitting}"
        player = f"player:{players.get(event.sitting)}"
        match fact := event.WhichOneof("fact"):
            case "buy_in_requested":
                cents = event.buy_in_requested.amount_cents
                postings = {player: -cents, chips: cents}
            case "chips_bought" | "buy_in_refused":
                self._close_buy_in(chips, event.chips_bought.amount_cents)
                return
            case "showdown":
                postings = self._showdown(entry.stream, event, players)
            case "player_left":
                cents, has_bought = event.player_left.cash_out_cents, chips in self._stacks
                is_stack = cents == self._stacks.pop(chips, 0)
                require(is_stack, Guarantee.MONEY, "a player leaves with another sum", event)
                if not has_bought:
                    return
                postings = {chips: -cents, player: cents}
            case _:
                return
        self._expect(entry, fact, postings)

    def tournament_entry(self, entry, event, player_id):
        account, player = f"tournament:{event.tournament_id}", f"player:{player_id}"
        match fact := event.WhichOneof("fact"):
            case "announced":
                postings = {}
            case "purchase_requested":
                asked = event.purchase_requested
                cents = asked.pool_cents + asked.fee_cents + asked.bounty_cents
                postings = {player: -cents, account: cents}
            case "purchase_answered":
                cents = self._granted.pop((account, player), None)
                agrees = cents is not None and bool(cents) == event.purchase_answered.granted
                require(agrees, Guarantee.MONEY, "the wallet gave another answer", event)
                self._worth[player_id] -= cents
                return
            case "paid":
                cents = event.paid.amount_cents
                postings = {account: -cents, player: cents}
                self._worth[player_id] += cents
            case "overlay_changed":
                cents = event.overlay_changed.amount_cents
                postings = {"house:overlays": -cents, account: cents}
            case "ended":
                cents = event.ended.fees_cents
                postings = {account: -cents, "house:tournament-fees": cents}
            case _:
                return
        self._expect(entry, fact, postings)

    def ledger_entry(self, entry):
        event = self.ledger[entry.position] = LedgerEvent.FromString(entry.body)
        self.position = entry.position
        postings = {posting.account: posting.amount_cents for posting in event.postings}
        if event.cause.position and entry.kind != "terms_noted":
            self._settle(entry.kind, event, postings)
        elif event.jackpots:
            for player_id, cents in self.jackpots.ledger_entry(entry.kind, event, postings):
                self._worth[player_id] += cents
        elif entry.kind == "win_approved":
            is_paid = postings[f"player:{event.player_id}"] == event.win_approved.amount_cents
            require(is_paid and not sum(postings.values()), Guarantee.MONEY, "it pays amiss", event)
        else:
            cents = event.cash_deposited.amount_cents - event.cash_paid.amount_cents
            drawer = f"drawer:{event.drawer}"
            expected = {f"player:{event.player_id}": cents, drawer: -cents} if cents else {}
            require(postings == expected, Guarantee.MONEY, "money moves with no cause", event)
            self._worth[event.player_id] += cents
        for account, cents in postings.items():
            self.balances[account] += cents
            in_credit = self.balances[account] >= 0 or account.startswith(("house:", "drawer:"))
            require(in_credit, Guarantee.MONEY, "an account is overdrawn", account)
            if account.startswith("player:"):
                self.statements[account].append((entry.position, self.balances[account]))
        if entry.kind == "tournament_closed":
            left_cents = self.balances[f"tournament:{event.tournament_id}"]
            require(not left_cents, Guarantee.MONEY, "a tournament ends with money", event)

    def worth_cents(self, player_id):
        return self._worth[player_id]

    def unsettled(self):
        return [(log, due) for log, dues in self._due.items() for due in dues]

    def _expect(self, entry, fact, postings):
        postings = {account: cents for account, cents in postings.items() if cents}
        self._due[entry.log].append(_Due(entry.position, next(self._numbers), fact, postings))

    def _showdown(self, table_id, event, players):
        showdown = event.showdown
        house = "house:rake" if showdown.HasField("holdem") else "house:grand-prix"
        postings = {house: showdown.house_cents, "house:jackpot-drop": showdown.jackpot.drop_cents}
        self.jackpots.showdown(table_id, event, players)
        for result in showdown.results:
            chips = f"chips:{table_id}:{result.sitting}"
            postings[chips] = result.net_cents
            postings[f"held:{table_id}:{event.hand}:{result.sitting}"] = result.held_cents
            self._stacks[chips] += result.net_cents
            self._worth[players[result.sitting]] += result.net_cents + result.held_cents
            require(self._stacks[chips] >= 0, Guarantee.MONEY, "a stack is overdrawn", event)
        require(not sum(postings.values()), Guarantee.MONEY, "a hand is out of balance", event)
        return postings

    def _close_buy_in(self, chips, cents):
        is_granted = cents == self._granted.pop(chips, None)
        require(is_granted, Guarantee.MONEY, "the table and the wallet differ on a buy-in", chips)
        if cents:
            self._stacks[chips] = self._stacks.get(chips, 0) + cents

    def _settle(self, kind, event, postings):
        dues = self._due[event.cause.log]
        is_next = dues and dues[0].position == event.cause.position
        require(is_next, Guarantee.MONEY, "an event is settled twice or out of turn", event)
        due = dues.popleft()
        if due.fact == "buy_in_requested":
            _, chips = due.postings
            self._granted[chips] = postings.get(chips, 0)
        elif due.fact == "purchase_requested":
            player, account = due.postings
            self._granted[account, player] = postings.get(account, 0)
        else:
            require(kind in _SETTLED_AS[due.fact], Guarantee.MONEY, "it is not settled", event)
        if kind in _DECLINED and getattr(event, kind).refusal.reason == "INSUFFICIENT_FUNDS":
            self._check_lacks_funds(due, event)
        expected = {} if kind in _DECLINED else due.postings
        require(postings == expected, Guarantee.MONEY, "the postings are wrong", event, expected)

    def _check_lacks_funds(self, request, event):
        """What the player had cashed out or won before asking counts, whichever log it is in."""
        player, _ = request.postings
        cents = self.balances[player] + sum(
            due.postings.get(player, 0)
            for _, due in self.unsettled()
            if due.fact in ("player_left", "paid") and due.number < request.number
        )
        lacks = cents < -request.postings[player]
        require(lacks, Guarantee.MONEY, "a buy-in that is covered is declined", event)
