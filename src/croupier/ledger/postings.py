"""The accounts that each event moves money between. The wallet posts them; audits redo them."""

from collections.abc import Iterable

from croupier.games.game import Game
from croupier.games.registry import GAMES, game_of
from croupier.ledger import accounts
from croupier.ledger.tournaments import PAYOUT_FACTS, PURCHASE_FACTS
from croupier.v1.events_pb2 import Showdown
from croupier.v1.ledger_pb2 import FreezeLifted, HeldWin, LedgerEvent

# Pairs of an account and the cents added to it. Amounts of zero are left out.
Postings = list[tuple[str, int]]


def showdown_postings(table_id: str, hand: int, showdown: Showdown) -> Postings:
    """The postings that settle a hand. They add up to zero only if the showdown does."""
    postings = []
    for result in showdown.results[:]:
        if net_cents := result.net_cents:
            postings.append((accounts.chips(table_id, result.sitting), net_cents))
        if result.held_cents:
            postings.append((accounts.held(table_id, hand, result.sitting), result.held_cents))
    if showdown.house_cents:
        postings.append((house_account(showdown), showdown.house_cents))
    if showdown.HasField("jackpot") and (drop_cents := showdown.jackpot.drop_cents):
        postings.append((accounts.JACKPOT_DROP, drop_cents))
    return postings


def house_account(showdown: Showdown) -> str:
    """The account for the house's part. Raises `UnknownGame` if the showdown names no game."""
    return game_of(showdown).house_account


def rejected_win_account(games: Iterable[type[Game]]) -> str:
    """The account that a rejected win returns to: that of the games that hold wins.

    A held win does not record its game, so this raises if those games have different accounts.
    """
    found = sorted({game.house_account for game in games if game.holds_wins})
    if len(found) != 1:
        raise ValueError(
            f"A rejected win needs one account, but the games that hold wins have {found}."
            " Record the account in HeldWin"
        )
    return found[0]


# Worked out on import, so that a game that makes it ambiguous fails before any win is rejected.
_REJECTED_WINS = rejected_win_account(GAMES.values())


def buy_in_postings(table_id: str, sitting: int, player_id: str, cents: int) -> Postings:
    return _transfer(accounts.player(player_id), accounts.chips(table_id, sitting), cents)


def cash_out_postings(table_id: str, sitting: int, player_id: str, cents: int) -> Postings:
    return _transfer(accounts.chips(table_id, sitting), accounts.player(player_id), cents)


def postings_of(event: LedgerEvent) -> Postings:
    """The postings that a ledger event's fields call for.

    A settled hand has none here: its postings come from `showdown_postings`.
    """
    fact_name = event.WhichOneof("fact") or ""
    fact, player = getattr(event, fact_name, None), accounts.player(event.player_id)
    if fact is None:
        return []
    if event.tournament_id:
        return _tournament_postings(event, fact_name)
    if event.jackpots:
        return _jackpot_postings(event, fact_name)
    if fact_name == "cash_deposited":
        return _transfer(cash_account(event), player, fact.amount_cents)
    if source := _SOURCES.get(fact_name):
        return _transfer(source, player, fact.amount_cents)
    match fact_name:
        case "cash_paid":
            return _transfer(player, cash_account(event), fact.amount_cents)
        case "receipt_reversed":
            return _transfer(
                player, _SOURCES.get(fact.kind) or cash_account(event), fact.amount_cents
            )
        case "shortfall_repaid":
            return _transfer(player, accounts.ERRORS, fact.amount_cents)
        case "buy_in_granted":
            return buy_in_postings(event.table_id, fact.sitting, event.player_id, fact.amount_cents)
        case "cashed_out":
            return cash_out_postings(
                event.table_id, fact.sitting, event.player_id, fact.amount_cents
            )
        case "win_approved":
            return _transfer(held_account(fact), player, fact.amount_cents)
        case "win_rejected":
            return _transfer(held_account(fact), _REJECTED_WINS, fact.amount_cents)
        case "freeze_lifted":
            return _lifting_postings(event.table_id, fact)
    return _drawer_postings(event, fact_name)


def cash_account(event: LedgerEvent) -> str:
    """The other side of a player's cash."""
    if event.corrects_drawer:
        return accounts.VARIANCES
    return accounts.drawer(number) if (number := event.drawer) else accounts.CASH


def posted(event: LedgerEvent) -> Postings:
    """The postings that a ledger event holds."""
    return [(posting.account, posting.amount_cents) for posting in event.postings[:]]


def held_account(win: HeldWin) -> str:
    name = accounts.held_prize if win.jackpot_id else accounts.held
    return name(win.table_id, win.hand, win.sitting)


def total(postings: Iterable[tuple[str, int]]) -> int:
    return sum([cents for _, cents in postings])


# For each fact but a deposit that pays a player, the account that the money comes from.
_SOURCES = {
    "play_money_given": accounts.PLAY_MONEY,
    "balance_adjusted": accounts.ADJUSTMENTS,
    "shortfall_covered": accounts.ERRORS,
}


def _transfer(source: str, target: str, cents: int) -> Postings:
    return [(source, -cents), (target, cents)] if cents else []


def _drawer_postings(event: LedgerEvent, fact_name: str) -> Postings:
    """Cash shows below zero, so each transfer is from the account that the notes go to."""
    fact, drawer = getattr(event, fact_name), accounts.drawer(event.drawer)
    match fact_name:
        case "drawer_opened" | "drawer_filled":
            return _transfer(drawer, accounts.VAULT, fact.amount_cents)
        case "drawer_dropped":
            return _transfer(accounts.VAULT, drawer, fact.amount_cents)
        case "bank_transferred":
            return _transfer(accounts.VAULT, accounts.BANK, fact.amount_cents)
        case "vault_counted":
            variance_cents = fact.counted_cents - fact.expected_cents
            return _transfer(accounts.VAULT, accounts.VARIANCES, variance_cents)
        case "count_corrected":
            holder = accounts.drawer(fact.handed_to) if fact.handed_to else accounts.VAULT
            return _transfer(holder, accounts.VARIANCES, fact.change_cents)
        case "drawer_closed":
            postings = [
                (drawer, fact.expected_cents),
                (accounts.VAULT, -fact.counted_cents),
                (accounts.VARIANCES, fact.counted_cents - fact.expected_cents),
            ]
            return [(account, cents) for account, cents in postings if cents]
    return []


def _tournament_postings(event: LedgerEvent, fact_name: str) -> Postings:
    fact, player = getattr(event, fact_name), accounts.player(event.player_id)
    account = accounts.tournament(event.tournament_id)
    if fact_name in PURCHASE_FACTS.values():
        return _transfer(player, account, fact.amount_cents)
    if fact_name in PAYOUT_FACTS.values():
        return _transfer(account, player, fact.amount_cents)
    if fact_name == "overlay_posted":
        return _transfer(accounts.OVERLAYS, account, fact.amount_cents)
    if fact_name == "tournament_closed":
        postings = [
            (accounts.TOURNAMENT_FEES, fact.fees_cents),
            (accounts.ERRORS, fact.unpaid_cents),
        ]
        return [each for each in [(account, -total(postings)), *postings] if each[1]]
    return []


def _jackpot_postings(event: LedgerEvent, fact_name: str) -> Postings:
    """The house pays a progressive bet's contribution out of the stake that it has kept."""
    played = event.jackpot_won if fact_name == "jackpot_won" else event.jackpot_fed
    source = accounts.JACKPOT_DROP if played.claim.drop_cents else GAMES["grand_prix"].house_account
    postings = []
    for moved in event.jackpots:
        given_cents = moved.contributed_cents + moved.house_cents + moved.transferred_cents
        postings += [
            (source, -moved.contributed_cents),
            (accounts.JACKPOT_SEEDS, -moved.house_cents),
            (accounts.jackpot(moved.jackpot_id), given_cents - moved.prizes_cents),
        ]
    postings += [(held_account(win), win.amount_cents) for win in played.held_wins]
    if fact_name == "win_rejected":
        postings.append((held_account(event.win_rejected), -event.win_rejected.amount_cents))
    return [(account, cents) for account, cents in postings if cents]


def _lifting_postings(table_id: str, lifted: FreezeLifted) -> Postings:
    postings = [
        *((accounts.chips(table_id, each.sitting), each.amount_cents) for each in lifted.changes),
        *((held_account(win), win.amount_cents) for win in lifted.held_wins),
        *((share.account, share.amount_cents) for share in lifted.house),
    ]
    postings.append((accounts.ERRORS, -total(postings)))
    return [(account, cents) for account, cents in postings if cents]
