"""The sums of the ledger's accounts that a report gives for the end of each day."""

from collections.abc import Iterable

from croupier.ledger import accounts

_HOLDERS = {accounts.VAULT: "vault", accounts.CASH: "no_drawer"}


class Levels:
    """What players are owed, the part of it that is in tournaments, and where the cash is."""

    def __init__(self, balances: Iterable[tuple[str, int]]) -> None:
        self.cents = {"owed": 0, "in_tournaments": 0, "drawers": 0, "vault": 0, "no_drawer": 0}
        self.post(balances)

    def post(self, postings: Iterable[tuple[str, int]]) -> None:
        for account, cents in postings:
            if account.startswith(accounts.TOURNAMENT):
                self.cents["in_tournaments"] += cents
            # The floor's accounts are the other side of what players are owed.
            if not accounts.may_go_negative(account):
                continue
            self.cents["owed"] -= cents
            if account.startswith(accounts.DRAWER):
                self.cents["drawers"] -= cents
            elif holder := _HOLDERS.get(account):
                self.cents[holder] -= cents
