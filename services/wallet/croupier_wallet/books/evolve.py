"""How each ledger event changes the books. Live work and a rebuild both come through here."""

from collections.abc import Iterable
from dataclasses import replace

from croupier.journal import JournalError
from croupier.ledger import accounts
from croupier.ledger.postings import Postings, held_account
from croupier.v1.ledger_pb2 import (
    LIMIT_KIND_TIME,
    CagePolicy,
    EventSetAside,
    HeldWin,
    LedgerEvent,
    LimitSet,
)
from croupier_wallet.books.records import (
    PERSON,
    Floor,
    Freeze,
    Limit,
    Person,
    Player,
    Policy,
    Staff,
    Table,
    Terminal,
    Win,
)
from croupier_wallet.books.state import Books
from croupier_wallet.books.tally import CASH_SLOTS, LIMIT_SLOTS

# Facts that are on the record and change nothing in the books.
_NOTED = frozenset(
    {
        "buy_in_declined",
        "command_refused",
        "locked_out",
        "secret_changed",
        "signed_in",
        "signed_out",
    }
)


def evolve(books: Books, fact: str, event: LedgerEvent, postings: Postings, now_ms: int) -> None:
    """The event's player, if it names one, must have been read."""
    floor = books.floor
    if fact == "hand_settled":
        _post(books, postings, now_ms)
        floor.tables[event.table_id].last_hand = event.hand_settled.hand
        floor.hands_settled += 1
        _hold(floor, event.hand_settled.held_wins)
        return
    if fact in _NOTED:
        return
    if fact == "account_opened":
        _open_account(books, event.player_id, list(event.account_opened.marks), now_ms)
        return
    _post(books, postings, now_ms)
    if not (player_id := event.player_id):
        _evolve_floor(floor, fact, event, now_ms)
        return
    player = books.player(player_id)
    _evolve_player(books, player, fact, event, now_ms)
    books.keep(accounts.player(player_id), player)


def _post(books: Books, postings: Postings, now_ms: int) -> None:
    balances, sum_cents = books.floor.balances, 0
    for account, cents in postings:
        sum_cents += cents
        if account.startswith(accounts.PLAYER):
            player = books.player(account.removeprefix(accounts.PLAYER))
            after_cents = player.available_cents = player.available_cents + cents
            player.statement_lines += 1
            player.active_ms = now_ms
            books.floor.available_cents += cents
        else:
            after_cents = balances[account] = balances.get(account, 0) + cents
        if after_cents < 0 and not accounts.may_go_negative(account):
            raise JournalError(f"A ledger event overdraws {account}")
    if sum_cents:
        raise JournalError(f"A ledger event's postings add up to {sum_cents} cents")


def _open_account(books: Books, player_id: str, marks: list[str], now_ms: int) -> None:
    books.keep(accounts.player(player_id), Player(now_ms, marks))
    books.floor.players += 1
    for mark in marks:
        books.keep(PERSON + mark, Person(player_id))


def _evolve_player(
    books: Books, player: Player, fact: str, event: LedgerEvent, now_ms: int
) -> None:
    floor = books.floor
    match fact:
        case "cash_deposited":
            cents = event.cash_deposited.amount_cents
            CASH_SLOTS.add(player.cash_in, now_ms, cents)
            LIMIT_SLOTS.add(player.deposits, now_ms, cents)
            return
        case "cash_paid":
            CASH_SLOTS.add(player.cash_out, now_ms, event.cash_paid.amount_cents)
            return
        case "buy_in_granted":
            _sit(floor, player, event, now_ms)
        case "cashed_out":
            _leave(floor, player, event, now_ms)
        case "win_approved":
            _close_held_account(floor, event.win_approved)
            LIMIT_SLOTS.add(player.losses, now_ms, -event.win_approved.amount_cents)
        case "win_rejected":
            _close_held_account(floor, event.win_rejected)
        case "limit_set":
            _set_limit(player, event.limit_set, now_ms)
        case "self_excluded":
            player.excluded_until_ms = event.self_excluded.until_ms
        case "time_limit_reached":
            player.on_break_until_ms = event.time_limit_reached.until_ms
        case "details_erased":
            player.erased = True
            for mark in player.marks:
                books.keep(PERSON + mark, Person(excluded_until_ms=player.excluded_until_ms))
        case "balance_adjusted" | "play_money_given" | "revoked":
            return
        case _:
            raise _unknown(fact)
    if player.sittings and LIMIT_KIND_TIME in player.limits:
        floor.timed_players.add(event.player_id)
    else:
        floor.timed_players.discard(event.player_id)


def _sit(floor: Floor, player: Player, event: LedgerEvent, now_ms: int) -> None:
    table_id, sitting = event.table_id, event.buy_in_granted.sitting
    floor.tables[table_id].players[sitting] = event.player_id
    if not player.sittings:
        player.playing_since_ms = now_ms
    bought = player.sittings.setdefault(table_id, {})
    bought[sitting] = bought.get(sitting, 0) + event.buy_in_granted.amount_cents


def _leave(floor: Floor, player: Player, event: LedgerEvent, now_ms: int) -> None:
    table_id, sitting = event.table_id, event.cashed_out.sitting
    del floor.tables[table_id].players[sitting], floor.balances[accounts.chips(table_id, sitting)]
    bought_cents = player.sittings[table_id].pop(sitting)
    LIMIT_SLOTS.add(player.losses, now_ms, bought_cents - event.cashed_out.amount_cents)
    if not player.sittings[table_id]:
        del player.sittings[table_id]
    if not player.sittings:
        LIMIT_SLOTS.add_span(player.time_played, player.playing_since_ms, now_ms)


def _set_limit(player: Player, change: LimitSet, now_ms: int) -> None:
    limits = player.limits.setdefault(change.kind, {})
    limits[change.period] = Limit(
        most=limits.get(change.period, Limit()).at(now_ms),
        next_most=change.most if change.HasField("most") else None,
        next_ms=change.effective_ms,
    )


def _evolve_floor(floor: Floor, fact: str, event: LedgerEvent, now_ms: int) -> None:
    match fact:
        case "terms_noted":
            table = floor.tables.setdefault(event.table_id, Table())
            table.settings = event.terms_noted.settings.SerializeToString()
        case "event_set_aside":
            _set_aside(floor, event.table_id, event.event_set_aside, now_ms)
        case "freeze_lifted":
            del floor.frozen[event.table_id]
            _hold(floor, event.freeze_lifted.held_wins)
        case "staff_added":
            floor.staff[event.staff_added.staff_id] = Staff(event.staff_added.role)
        case "terminal_added":
            floor.terminals[event.terminal_added.id] = Terminal(event.terminal_added.name, now_ms)
        case "terminal_enrolled":
            floor.terminals[event.terminal_enrolled.id].enrolled = True
        case "revoked":
            (floor.staff.get(event.revoked.id) or floor.terminals[event.revoked.id]).revoked = True
        case "floor_opened":
            floor.opened, floor.demo = True, event.floor_opened.demo
            floor.policy = _policy(event.floor_opened.policy)
        case "policy_set":
            floor.policy = _policy(event.policy_set)
        case "calendar_set":
            period = event.calendar_set
            floor.periods.append((period.time_zone, period.cut_off, period.first_day))
        case _:
            raise _unknown(fact)


def _set_aside(floor: Floor, table_id: str, aside: EventSetAside, now_ms: int) -> None:
    table = floor.tables.setdefault(table_id, Table())
    table.last_hand = max(table.last_hand, aside.hand)
    freeze = floor.frozen.setdefault(table_id, Freeze(aside.hand, aside.fault, now_ms))
    freeze.events += 1
    for count in aside.counts:
        freeze.counted_cents[count.sitting] = count.chips_cents
        if count.left:
            freeze.left.append(count.sitting)
    freeze.held_wins += map(_win, aside.held_wins)
    if cents := aside.house.amount_cents:
        account = aside.house.account
        freeze.house_cents[account] = freeze.house_cents.get(account, 0) + cents


def _hold(floor: Floor, wins: Iterable[HeldWin]) -> None:
    for win in wins:
        account = held_account(win)
        floor.held_wins[account] = replace(_win(win), amount_cents=floor.balances[account])


def _close_held_account(floor: Floor, win: HeldWin) -> None:
    del floor.held_wins[held_account(win)], floor.balances[held_account(win)]


def _policy(policy: CagePolicy) -> Policy:
    return Policy(policy.cash_threshold_cents, policy.minimum_age, policy.retention_days)


def _win(win: HeldWin) -> Win:
    return Win(win.table_id, win.hand, win.sitting, win.player_id, win.amount_cents)


def _unknown(fact: str) -> JournalError:
    return JournalError(
        f"The ledger holds a {fact!r} event, which this release does not know."
        " A newer release of Croupier may have written it"
    )
