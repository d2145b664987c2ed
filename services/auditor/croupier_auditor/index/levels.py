"""The sums of the ledger's accounts that a report gives for the end of each day."""

from collections.abc import Iterable

from croupier.ledger import accounts

_HOLDERS = {accounts.VAULT: "vault", accounts.CASH: "no_drawer"}


class Levels:
    """What players are owed, and the cash in the drawers, in the vault and in no drawer."""

    def __init__(self, balances: Iterable[tuple[str, int]]) -> None:
        self.cents = {"owed": 0, "drawers": 0, "vault": 0, "no_drawer": 0}
        self.post(balances)

    def post(self, postings: Iterable[tuple[str, int]]) -> None:
        # Only the floor's accounts are read. They are the other side of what players are owed.
        for account, cents in postings:
            if not accounts.may_go_negative(account):
                continue
            self.cents["owed"] -= cents
            if account.startswith(accounts.DRAWER):
                self.cents["drawers"] -= cents
            elif holder := _HOLDERS.get(account):
                self.cents[holder] -= cents
