"""Holds all that a service says against what is stored at that moment, and what it said before."""

from bisect import bisect_right

from croupier.games.table.view import public_view
from croupier.refusals import Refused, Status
from croupier.tournament_ids import is_own_stream, tournament_of
from croupier.v1.dealer_pb2 import GetTableResponse
from tests.simulator.model.guarantees import Guarantee, require

# An action's refusal is not stored. After these it can never succeed, which does as well.
_TOO_LATE = ("DECISION_CLOSED", "NOT_YOUR_TURN", "NO_SUCH_SITTING")
_NOT_NOW = ("WRONG_DEALER", "TABLE_PAUSED", "TABLE_QUARANTINED", "TOURNAMENT_QUARANTINED")
_AT_THE_WALLET = (
    *("Deposit", "PayOut", "SelfExclude", "JoinList", "DecideHeldWin"),
    *("OpenJackpot", "ChangeJackpot", "RetireJackpot"),
)
# The refusal of any other command is not stored, and is judged afresh when it comes again.
_REFUSED_FOR_GOOD = ("Act", "BuyChips", "Register", "Rebuy", "AddOn", *_AT_THE_WALLET)


def is_final(refused):
    """Otherwise the caller sends the same request again."""
    return refused.code != Status.UNAVAILABLE and refused.reason not in _NOT_NOW


class ResponseChecker:
    def __init__(self, history, note):
        self._history, self._note = history, note
        self._first = {}

    @property
    def moment(self):
        return self._history.money.position

    @property
    def commands(self):
        return len(self._first)

    def is_stored(self, request, subject):
        return f"{subject}/{getattr(request, 'request_id', '')}" in self._history.by_request

    def called(self, method, request, caller, outcome, asked_at, was_stored):
        if isinstance(outcome, Refused):
            if getattr(request, "request_id", ""):
                self.answered(method, request, caller.subject, was_stored, outcome)
        elif method == "GetTable":
            self.shown(GetTableResponse.FromString(outcome).update, [caller.subject])
        elif method == "GetDeal":
            self.shown(outcome.update, ())
        elif method == "GetTournament":
            self.shown_tournament(outcome.tournament, caller.subject)
        elif method == "GetBalance":
            self._check_balance(outcome.balance, asked_at)
        elif hasattr(request, "request_id"):
            receipt = getattr(outcome, "receipt", outcome)
            self.answered(method, request, caller.subject, was_stored, receipt)

    def answered(self, method, request, subject, was_stored, outcome):
        """The outcome is a receipt or a refusal. `was_stored` is as of when this copy was sent."""
        key, refused = f"{subject}/{request.request_id}", isinstance(outcome, Refused)
        self._note("answered", method, key, outcome.reason if refused else "")
        if refused and not is_final(outcome):
            return
        if refused and method not in _REFUSED_FOR_GOOD:
            require(not was_stored, Guarantee.ONCE, "a stored command is refused", key, outcome)
            return
        answer = outcome.reason if refused else outcome
        if method == "Act" and answer in _TOO_LATE:
            answer = "too late"
        first_request, first_answer = self._first.setdefault(key, (request, answer))
        conflicts = request != first_request and first_answer != "too late"
        expected = "REQUEST_CONFLICT" if conflicts else first_answer
        require(answer == expected, Guarantee.ONCE, "the answers differ", key, expected, answer)
        if request != first_request:
            return
        entry = self._history.by_request.get(key)
        if answer == "too late":
            require(entry is None, Guarantee.ONCE, "an action is refused and stored", key)
            self._history.refused.add(key)
            return
        require(entry is not None, Guarantee.STORED, "an answer is not stored", key, answer)
        check = self._check_cash if method in _AT_THE_WALLET else self._check_receipt
        check(entry, request, outcome)

    def shown(self, update, players):
        if update.HasField("ended"):
            return
        table = self._history.tables.get(update.table_id)
        is_stored = table is not None and update.version <= table.version
        require(is_stored, Guarantee.STORED, "an update comes before its commit", update)
        stored = table.events[update.version - len(update.events) : update.version]
        require(stored == list(update.events), Guarantee.STREAMS, "other events are sent", update)
        if update.HasField("view") and update.version == table.version:
            is_true = update.view == public_view(table.state)
            require(is_true, Guarantee.HISTORY, "a view differs from the journal's", update)
        if update.HasField("jackpot"):
            self._history.money.jackpots.shown(update.jackpot)
        for own in update.own:
            is_own = table.players[own.sitting] == own.player_id and own.player_id in players
            require(is_own, Guarantee.CARDS, "another's cards are sent", own, players)
            is_dealt = not own.cards or table.was_dealt(own)
            require(is_dealt, Guarantee.CARDS, "a hand's cards have changed", table.id, own)

    def shown_tournament(self, summary, player_id):
        view, standing = summary.view, summary.own.standing
        tournament = self._history.tournaments.get(view.tournament_id)
        is_stored = tournament is not None and view.version <= len(tournament.events)
        require(is_stored, Guarantee.STORED, "a view comes before its commit", view)
        is_own = not standing.entry or tournament.players[standing.entry] == player_id
        require(is_own, Guarantee.TOURNAMENTS, "another's entry is shown", summary, player_id)

    def _check_tournament_answer(self, entry, outcome):
        events = self._history.tournaments[tournament_of(entry.stream)].events
        event, is_done = events[entry.version - 1], True
        if event.HasField("purchase_requested"):
            answers = (each.purchase_answered for each in events[entry.version :])
            answer = next((each for each in answers if each.request == entry.version), None)
            require(answer is not None, Guarantee.STORED, "an open purchase is answered", event)
            is_done = answer.granted and not answer.too_late
        agrees = is_done != isinstance(outcome, Refused) and all(
            getattr(outcome, name, stored) == stored
            for name, stored in (("entry", event.entry), ("tournament_id", event.tournament_id))
        )
        require(agrees, Guarantee.STORED, "the answer is not the stored one", outcome, event)

    def _check_receipt(self, entry, request, outcome):
        refused = isinstance(outcome, Refused)
        if entry.kind == "refusal":
            require(refused, Guarantee.STORED, "a refused command gets a receipt", entry.request)
            return
        if is_own_stream(entry.stream):
            self._check_tournament_answer(entry, outcome)
            return
        events = self._history.tables[entry.stream].events
        event = events[entry.version - 1]
        if event.HasField("buy_in_requested"):
            event = next((e for e in events[entry.version :] if _closes(e, entry.version)), None)
            require(event is not None, Guarantee.STORED, "an open buy-in is answered", request)
        told = None if refused else (outcome.version, outcome.sitting)
        stored = None if event.HasField("buy_in_refused") else (event.version, event.sitting)
        require(told == stored, Guarantee.STORED, "the answer is not the stored one", told, event)

    def _check_cash(self, entry, request, outcome):
        refused = isinstance(outcome, Refused)
        agrees = refused == (entry.kind == "command_refused")
        if not refused and hasattr(request, "amount_cents"):
            event = self._history.money.ledger[entry.position]
            moved_cents = event.cash_deposited.amount_cents + event.cash_paid.amount_cents
            agrees = (outcome.number, request.amount_cents) == (entry.position, moved_cents)
        require(agrees, Guarantee.STORED, "the answer is not the stored one", request, outcome)

    def _check_balance(self, balance, asked_at):
        statement = self._history.money.statements[f"player:{balance.player_id}"]
        since = bisect_right(statement, asked_at, key=lambda line: line[0]) - 1
        is_current = balance.available_cents in [cents for _, cents in statement[since:]]
        require(is_current, Guarantee.MONEY, "a balance is stale or was never stored", balance)


def _closes(event, version):
    return version in (event.chips_bought.request, event.buy_in_refused.request)
