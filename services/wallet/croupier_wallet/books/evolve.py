"""How each ledger event changes the books. Live work and a rebuild both come through here."""

from croupier.jackpots import pools
from croupier.journal.entry import JournalError
from croupier.ledger import accounts, shortfalls
from croupier.ledger.postings import Postings
from croupier.v1.ledger_pb2 import (
    LIMIT_KIND_TIME,
    CagePolicy,
    LedgerEvent,
    LimitSet,
    ReceiptReversed,
)
from croupier_wallet.books import (
    account_details,
    bans,
    drawer_state,
    jackpot_totals,
    player_limits,
    restore_state,
    review_state,
    roster,
    tournaments,
    waiting_lists,
)
from croupier_wallet.books.records import (
    PERSON,
    Bar,
    LedgerState,
    Limit,
    ListPlace,
    PlayerAccount,
    Policy,
    Staff,
    TerminalRecord,
)
from croupier_wallet.books.rolling_window import CASH_WINDOW, LIMIT_WINDOW
from croupier_wallet.books.state import Books, table_keys
from croupier_wallet.books.timeline import Term, Timeline

CLOCK_FACTS = ("clock_started", "clock_stepped")
# Facts that are on the record and change nothing in the books.
_NOTED = frozenset(
    {
        "buy_in_declined",
        "command_refused",
        "card_replaced",
        "locked_out",
        "nickname_set",
        "payout_refused",
        "purchase_declined",
        "signed_in",
        "signed_out",
    }
)


def records_for(event: LedgerEvent) -> list[str]:
    """The keys of the records that `evolve` reads for this event."""
    marks = event.account_opened.marks or event.details_corrected.marks
    people = (PERSON + mark for mark in marks or event.details_erased.near_marks)
    closed = [accounts.drawer(event.drawer)] if event.corrects_drawer else []
    return [accounts.player(event.player_id), *closed, *people, *table_keys(event.table_id)]


def evolve(
    books: Books, fact: str, event: LedgerEvent, postings: Postings, position: int, now_ms: int
) -> None:
    """Applies a ledger event to the books. The records in `records_for` must have been loaded."""
    floor = books.floor
    follow_clocks(floor.timeline, fact, event, floor.time_ms, now_ms)
    if fact == "hand_settled":
        _post(books, postings, now_ms)
        books.change_table(event.table_id).last_hand = event.hand_settled.hand
        floor.hands_settled += 1
        review_state.hold(floor, event.hand_settled.held_wins)
        return
    if fact in _NOTED or fact in CLOCK_FACTS:
        return
    if fact == "staff_added":
        floor.staff[event.staff_added.staff_id] = Staff(event.staff_added.role)
    if fact in ("staff_added", "secret_changed"):
        roster.note_password(floor, event)
        roster.note_secret(books, event)
        return
    if fact == "account_opened":
        _open_account(books, event.player_id, list(event.account_opened.marks), now_ms)
        roster.note_secret(books, event)
        return
    _post(books, postings, now_ms)
    if event.jackpots:
        pools.follow(floor.jackpots, fact, event, now_ms)
    if fact in pools.FACTS:
        review_state.hold(floor, event.jackpot_won.held_wins)
        if fact in pools.PLAYED_FACTS:
            jackpot_totals.add_claim(books, event.table_id, getattr(event, fact).claim)
        return
    # An event that a restore carried over counts from the time when it first happened.
    now_ms = event.original_ms or now_ms
    if event.drawer:
        drawer_state.follow(books, event, postings, position, now_ms)
    if fact in drawer_state.FACTS:
        drawer_state.evolve(books, fact, event, now_ms)
        return
    if not (player_id := event.player_id):
        _evolve_floor(books, fact, event, now_ms)
        return
    if fact in bans.FACTS:
        bans.evolve(floor, fact, event, now_ms)
        return
    player = books.player(player_id)
    if fact == "receipt_reversed":
        _reverse(player, event.receipt_reversed, floor.receipts.last or position)
        if floor.restore:
            number = event.receipt_reversed.receipt_number
            restore_state.note_reversed(floor.restore, player_id, number)
    else:
        _evolve_player(books, player, fact, event, now_ms)
    books.keep(accounts.player(player_id), player)


def follow_clocks(
    timeline: Timeline, fact: str, event: LedgerEvent, last_ms: int, now_ms: int
) -> None:
    if fact in CLOCK_FACTS:
        timeline.follow(getattr(event, fact), now_ms)
    elif not timeline.boot_id:
        timeline.follow_unread(last_ms, now_ms)


def forget_cash(player: PlayerAccount, undone: ReceiptReversed) -> None:
    """Takes a reversed receipt out of the totals that limits and flags go by."""
    steady_ms, cents = undone.steady_ms, abs(undone.amount_cents)
    if undone.kind == "cash_deposited":
        CASH_WINDOW.take_back(player.cash_in, steady_ms, cents)
        LIMIT_WINDOW.take_back(player.deposits, steady_ms, cents)
    elif undone.kind == "cash_paid":
        CASH_WINDOW.take_back(player.cash_out, steady_ms, cents)


def _reverse(player: PlayerAccount, undone: ReceiptReversed, number: int) -> None:
    forget_cash(player, undone)
    player.reversed[undone.receipt_number] = number
    player.cleared_flags += undone.cleared_flags


def _post(books: Books, postings: Postings, now_ms: int) -> None:
    balances, sum_cents = books.floor.balances, 0
    for account, cents in postings:
        sum_cents += cents
        if account.startswith(accounts.PLAYER):
            player = books.player(account.removeprefix(accounts.PLAYER))
            after_cents = player.available_cents = player.available_cents + cents
            player.statement_lines += 1
            player.active_ms = books.floor.timeline.steady(now_ms)
            if books.floor.receipts.after:
                books.floor.receipts.last += 1
            books.floor.available_cents += cents
        else:
            after_cents = balances[account] = balances.get(account, 0) + cents
        if after_cents < 0 and not accounts.may_go_negative(account):
            raise JournalError(f"A ledger event overdraws {account}")
    if sum_cents:
        raise JournalError(f"A ledger event's postings add up to {sum_cents} cents")


def _open_account(books: Books, player_id: str, marks: list[str], now_ms: int) -> None:
    player = PlayerAccount(books.floor.timeline.steady(now_ms), [])
    account_details.take_marks(books, player_id, player, marks)
    books.keep(accounts.player(player_id), player)
    books.floor.players += 1


def _evolve_player(
    books: Books, player: PlayerAccount, fact: str, event: LedgerEvent, now_ms: int
) -> None:
    floor, timeline = books.floor, books.floor.timeline
    steady_ms = timeline.steady(now_ms)
    match fact:
        case "cash_deposited":
            cents = event.cash_deposited.amount_cents
            CASH_WINDOW.add(player.cash_in, timeline, steady_ms, cents)
            LIMIT_WINDOW.add(player.deposits, timeline, steady_ms, cents)
            restore_state.note_if_lost(floor, event, event.cash_deposited, cents)
            return
        case "cash_paid":
            cents = event.cash_paid.amount_cents
            CASH_WINDOW.add(player.cash_out, timeline, steady_ms, cents)
            restore_state.note_if_lost(floor, event, event.cash_paid, -cents)
            return
        case "buy_in_granted":
            _sit(books, player, event, steady_ms)
        case "cashed_out":
            _leave(books, player, event, steady_ms)
        case _ if event.tournament_id:
            tournaments.evolve_player(floor, player, fact, event, steady_ms)
        case "win_approved":
            review_state.close_held_account(floor, event.win_approved)
            LIMIT_WINDOW.add(player.losses, timeline, steady_ms, -event.win_approved.amount_cents)
        case "win_rejected":
            review_state.close_held_account(floor, event.win_rejected)
        case "limit_set":
            _set_limit(timeline, player, event.limit_set, now_ms)
        case "self_excluded":
            player.exclusions.append(timeline.term(now_ms, event.self_excluded.until_ms))
            _bar(floor, event.player_id, player.exclusions[-1])
        case "time_limit_reached":
            player.last_break = timeline.term(now_ms, event.time_limit_reached.until_ms)
            _bar(floor, event.player_id, player.last_break)
        case "bar_lifted":
            _lift_bar(floor, event.player_id, steady_ms)
        case "bar_reinstated":
            _bar(floor, event.player_id)
        case "details_erased":
            account_details.erase(books, event.player_id, player, event.details_erased.near_marks)
        case "details_corrected":
            account_details.take_marks(
                books, event.player_id, player, list(event.details_corrected.marks)
            )
        case "balance_adjusted":
            if number := event.balance_adjusted.lost_receipt:
                restore_state.note_entered(
                    floor, event, number, event.balance_adjusted.amount_cents
                )
            return
        case "shortfall_covered":
            shortfalls.follow_cover(player.shortfalls, event.shortfall_covered, steady_ms)
            return
        case "shortfall_repaid":
            repaid = event.shortfall_repaid
            shortfalls.repay(player.shortfalls, repaid.since_ms, repaid.amount_cents)
            return
        case "play_money_given" | "revoked":
            return
        case _:
            raise _unknown(fact)
    if player.is_playing and LIMIT_KIND_TIME in player.limits:
        floor.timed_players.add(event.player_id)
    else:
        floor.timed_players.discard(event.player_id)


def _bar(floor: LedgerState, player_id: str, *terms: Term) -> None:
    bar = floor.bars.setdefault(player_id, Bar())
    bar.terms += terms
    bar.lifted = False


def _lift_bar(floor: LedgerState, player_id: str, steady_ms: int) -> None:
    """Lifts a bar, but keeps the terms that would still run if the clock were set back."""
    surely_before = floor.timeline.surely_before
    terms = floor.bars.pop(player_id).terms
    if unsure := [it for it in terms if it.start_ms > surely_before(steady_ms, it.length_ms)]:
        floor.bars[player_id] = Bar(unsure)


def _sit(books: Books, player: PlayerAccount, event: LedgerEvent, steady_ms: int) -> None:
    table_id, sitting = event.table_id, event.buy_in_granted.sitting
    table = books.change_table(table_id)
    table.players[sitting], table.last_lines[sitting] = event.player_id, player.statement_lines
    player.begin_playing(steady_ms)
    bought = player.sittings.setdefault(table_id, {})
    bought[sitting] = bought.get(sitting, 0) + event.buy_in_granted.amount_cents


def _leave(books: Books, player: PlayerAccount, event: LedgerEvent, steady_ms: int) -> None:
    floor, table_id, sitting = books.floor, event.table_id, event.cashed_out.sitting
    table = books.change_table(table_id)
    del table.players[sitting]
    # A player who leaves with nothing gets no line.
    if event.cashed_out.amount_cents:
        table.last_lines[sitting] = player.statement_lines
    jackpot_totals.end_sitting(books, table_id, sitting, event.player_id)
    del floor.balances[accounts.chips(table_id, sitting)]
    bought_cents = player.sittings[table_id].pop(sitting)
    lost_cents = bought_cents - event.cashed_out.amount_cents
    LIMIT_WINDOW.add(player.losses, floor.timeline, steady_ms, lost_cents)
    if not player.sittings[table_id]:
        del player.sittings[table_id]
    player_limits.count_time_played(floor.timeline, player, steady_ms)


def _set_limit(timeline: Timeline, player: PlayerAccount, change: LimitSet, now_ms: int) -> None:
    limits = player.limits.setdefault(change.kind, {})
    limits[change.period] = Limit(
        most=limits.get(change.period, Limit()).at(timeline, now_ms),
        next_most=change.most if change.HasField("most") else None,
        delay=timeline.term(now_ms, change.effective_ms),
    )


def _evolve_floor(books: Books, fact: str, event: LedgerEvent, now_ms: int) -> None:
    floor = books.floor
    match fact:
        case "terms_noted":
            table = books.change_table(event.table_id)
            old, table.settings = table.settings, event.terms_noted.settings.SerializeToString()
            waiting_lists.note_stakes(floor, old, table.settings)
        case "tournament_noted" | "overlay_posted" | "tournament_closed":
            tournaments.evolve_account(floor, fact, event)
        case "event_set_aside":
            review_state.set_aside(books, event.table_id, event.event_set_aside, now_ms)
        case "freeze_lifted":
            del floor.frozen[event.table_id]
            books.change_table(event.table_id)
            review_state.hold(floor, event.freeze_lifted.held_wins)
        case "role_changed":
            roster.note_role(floor, event.role_changed)
        case "terminal_fixed":
            fixed, terminal = event.terminal_fixed, floor.terminals[event.terminal_fixed.id]
            terminal.fixed_table, terminal.fixed_seat = fixed.table_id, fixed.seat
        case "terminal_added":
            added = event.terminal_added
            terminal = TerminalRecord(added.name, floor.timeline.steady(now_ms))
            terminal.fixed_table, terminal.is_shoe = added.shoe_table_id, bool(added.shoe_table_id)
            floor.terminals[added.id] = terminal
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
        case "floor_restored":
            restore_state.shut(floor, event.floor_restored, now_ms)
            floor.waiting.clear()
        case "list_joined":
            joined = event.list_joined
            floor.last_ticket = joined.ticket
            floor.waiting[joined.ticket] = ListPlace(
                joined.list_id, joined.player_id, joined.table_id
            )
        case "list_left":
            del floor.waiting[event.list_left.ticket]
        case "cash_lost" if floor.restore:
            restore_state.note_listed(floor.receipts, floor.restore, event.cash_lost)
        case "floor_reopened":
            floor.restore = None
        case _:
            raise _unknown(fact)


def _policy(policy: CagePolicy) -> Policy:
    return Policy(policy.cash_threshold_cents, policy.minimum_age, policy.retention_days)


def _unknown(fact: str) -> JournalError:
    return JournalError(
        f"The ledger holds a {fact!r} event, which this release does not know."
        " A newer release of Croupier may have written it"
    )
