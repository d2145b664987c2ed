"""The sums of the ledger's accounts that a report gives for the end of each day."""

from collections.abc import Iterable

from croupier.ledger import accounts

_HOLDERS = {accounts.VAULT: "vault", accounts.CASH: "no_drawer"}


class Levels:
    """What players are owed, the parts of it in tournaments and jackpots, and where the cash is."""

    def __init__(self, balances: Iterable[tuple[str, int]]) -> None:
        self.cents = dict.fromkeys(
            ("owed", "in_tournaments", "in_jackpots", "drawers", "vault", "no_drawer"), 0
        )
        self.post(balances)

    def post(self, postings: Iterable[tuple[str, int]]) -> None:
        for account, cents in postings:
            if account.startswith(accounts.TOURNAMENT):
                self.cents["in_tournaments"] += cents
            elif account.startswith(accounts.JACKPOT):
                self.cents["in_jackpots"] += cents
            # The floor's accounts are the other side of what players are owed.
            if not accounts.may_go_negative(account):
                continue
            self.cents["owed"] -= cents
            if account.startswith(accounts.DRAWER):
                self.cents["drawers"] -= cents
            elif holder := _HOLDERS.get(account):
                self.cents[holder] -= cents
