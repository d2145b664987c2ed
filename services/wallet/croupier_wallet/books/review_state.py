"""How ledger events change what waits for a supervisor: frozen tables and held wins."""

from collections.abc import Iterable
from dataclasses import replace

from croupier.ledger import accounts
from croupier.ledger.postings import held_account
from croupier.v1.ledger_pb2 import EventSetAside, HeldWin
from croupier_wallet.books.records import Freeze, LedgerState, Win
from croupier_wallet.books.state import Books


def set_aside(books: Books, table_id: str, aside: EventSetAside, now_ms: int) -> None:
    floor, table = books.floor, books.change_table(table_id)
    table.last_hand = max(table.last_hand, aside.hand)
    freeze = floor.frozen.setdefault(table_id, Freeze(aside.hand, aside.fault, now_ms))
    freeze.events += 1
    for count in aside.counts:
        freeze.counted_cents[count.sitting] = count.chips_cents
        if count.left:
            freeze.left.append(count.sitting)
    freeze.held_wins += map(_win, aside.held_wins)
    house = aside.house.account, aside.house.amount_cents
    for account, cents in (house, (accounts.JACKPOT_DROP, aside.jackpot.drop_cents)):
        if cents:
            freeze.house_cents[account] = freeze.house_cents.get(account, 0) + cents
    if aside.HasField("jackpot"):
        freeze.jackpot_claims.append((aside.hand, aside.jackpot.SerializeToString()))


def hold(floor: LedgerState, wins: Iterable[HeldWin]) -> None:
    for win in wins:
        account = held_account(win)
        floor.held_wins[account] = replace(_win(win), amount_cents=floor.balances[account])


def close_held_account(floor: LedgerState, win: HeldWin) -> None:
    del floor.held_wins[held_account(win)], floor.balances[held_account(win)]


def _win(win: HeldWin) -> Win:
    return Win(win.table_id, win.hand, win.sitting, win.player_id, win.amount_cents, win.jackpot_id)
