"""Staff, terminals and sessions."""

from typing import NamedTuple

from croupier.durations import DAY_MS, HOUR_MS
from croupier.ledger import accounts
from croupier.plurals import counted
from croupier.refusals import CallReason, Refused
from croupier.roles import APPROVER_ROLES, OWNER
from croupier.v1.access_pb2 import (
    ROLE_ADMINISTRATOR,
    ROLE_ANALYST,
    ROLE_AUDITOR,
    ROLE_CASHIER,
    ROLE_CROUPIER,
    ROLE_SUPERVISOR,
    Role,
)
from croupier.v1.ledger_pb2 import LedgerEvent, SessionMark, StaffMember, Subject, TerminalFixed
from croupier.v1.table_pb2 import TableSettings
from croupier_wallet.books.reasons import WalletReason
from croupier_wallet.books.records import LedgerState, Staff
from croupier_wallet.books.state import Books

STAFF, TERMINAL = "staff:", "t-"
STAFF_ROLES = (
    ROLE_CASHIER,
    ROLE_CROUPIER,
    ROLE_SUPERVISOR,
    ROLE_AUDITOR,
    ROLE_ADMINISTRATOR,
    ROLE_ANALYST,
)

ENROLMENT_CODE_MS = HOUR_MS
STAFF_SESSION_MS = 8 * HOUR_MS
PLAYER_SESSION_MS = DAY_MS


class Signers(NamedTuple):
    """Who asks for a change to the staff. `approver_id` is empty if nobody approves."""

    actor_id: str
    approver_id: str


def add_staff(
    staff_id: str, role: Role.ValueType, signers: Signers, books: Books, now_ms: int
) -> list[LedgerEvent]:
    _check_role(role)
    if staff_id == STAFF + OWNER:
        raise Refused(WalletReason.USERNAME_TAKEN, "it is the name of the folder's owner")
    if staff_id in books.floor.staff:
        raise Refused(WalletReason.USERNAME_TAKEN)
    _check_signers(books.floor, role, signers)
    added = StaffMember(staff_id=staff_id, role=role)
    return [LedgerEvent(approver_id=signers.approver_id, staff_added=added)]


def _check_signers(floor: LedgerState, role: int, signers: Signers) -> None:
    """Requires a second person to add or change an approver, or to reset one's password.

    Whoever sets that password can sign as the approver. The owner may act alone, and so may anyone
    until the floor has had two approvers.
    """
    alone = not signers.approver_id and signers.actor_id != OWNER
    if alone and role in APPROVER_ROLES and _has_had_two_approvers(floor):
        detail = "it takes two people to add, change or reset a supervisor or an administrator"
        raise Refused(CallReason.SECOND_PERSON_NEEDED, detail)


def set_role(
    staff_id: str, role: Role.ValueType, signers: Signers, books: Books, now_ms: int
) -> list[LedgerEvent]:
    staff = active_staff(books, staff_id)
    _check_role(role)
    if role == staff.role:
        raise Refused(CallReason.BAD_FIELD, f"{staff_id} has that role already")
    for each in (staff.role, role):
        _check_signers(books.floor, each, signers)
    changed = StaffMember(staff_id=staff_id, role=role)
    return [LedgerEvent(approver_id=signers.approver_id, role_changed=changed)]


def note_role(floor: LedgerState, changed: StaffMember) -> None:
    staff = floor.staff[changed.staff_id]
    if changed.role in APPROVER_ROLES and not _has_had_two_approvers(floor):
        # One administrator may still add an approver alone, password and all.
        staff.password_set_by = ""
    staff.was_approver |= staff.role in APPROVER_ROLES
    staff.role = changed.role


def note_password(floor: LedgerState, event: LedgerEvent) -> None:
    """Remembers an administrator who alone set a cashier's or an auditor's password.

    They could sign in as that person, and approve the act as themselves. A change by the person
    does not clear it, since whoever knows the old password can make one.
    """
    staff_id = event.staff_added.staff_id or event.secret_changed.id
    staff = floor.staff.get(staff_id)
    if staff is None or event.actor_id == staff_id:
        return
    alone = event.actor_id.startswith(STAFF) and not event.approver_id
    staff.password_set_by = event.actor_id if alone and staff.role not in APPROVER_ROLES else ""


def note_secret(books: Books, event: LedgerEvent) -> None:
    """Remembers which stored hash is now the person's."""
    if event.player_id:
        player = books.player(event.player_id)
        player.secret_digest = event.secret_digest.hex()
        books.keep(accounts.player(event.player_id), player)
    elif staff := books.floor.staff.get(event.staff_added.staff_id or event.secret_changed.id):
        staff.secret_digest = event.secret_digest.hex()


def secret_digest_of(books: Books, subject: str) -> str:
    if staff := books.floor.staff.get(subject):
        return staff.secret_digest
    return books.player(subject).secret_digest if books.has_player(subject) else ""


def password_setter(floor: LedgerState, staff_id: str) -> str:
    """Who may not be this person's second, for having set their password.

    Nobody until the floor has had two approvers, since there would be no one else to ask.
    """
    staff = floor.staff.get(staff_id)
    return staff.password_set_by if staff and _has_had_two_approvers(floor) else ""


def _has_had_two_approvers(floor: LedgerState) -> bool:
    """Counts former approvers too, or one of two could remove the other and then act alone."""
    return sum(it.role in APPROVER_ROLES or it.was_approver for it in floor.staff.values()) >= 2


def _check_role(role: Role.ValueType) -> None:
    if role not in STAFF_ROLES:
        raise Refused(CallReason.BAD_FIELD, "the role is not one that staff can have")


def active_staff(books: Books, staff_id: str) -> Staff:
    staff = books.floor.staff.get(staff_id)
    if staff is None or staff.revoked:
        raise Refused(WalletReason.NO_SUCH_STAFF, staff_id)
    return staff


def add_terminal(
    terminal_id: str, name: str, books: Books, now_ms: int, *, shoe_table_id: str = ""
) -> list[LedgerEvent]:
    if shoe_table_id:
        _opened_table(books, shoe_table_id)
    added = Subject(id=terminal_id, name=name, shoe_table_id=shoe_table_id)
    return [LedgerEvent(terminal_added=added)]


def _opened_table(books: Books, table_id: str) -> TableSettings:
    table = books.table(table_id) if table_id else None
    if table is None:
        raise Refused(CallReason.BAD_FIELD, f"no table {table_id!r} has been opened")
    return TableSettings.FromString(table.settings)


def enrol(terminal_id: str, books: Books, now_ms: int) -> list[LedgerEvent]:
    terminal = books.floor.terminals.get(terminal_id)
    if terminal is None or terminal.enrolled or terminal.revoked:
        raise Refused(WalletReason.BAD_ENROLMENT_CODE)
    if now_ms >= books.floor.timeline.wall(terminal.added_ms) + ENROLMENT_CODE_MS:
        raise Refused(WalletReason.BAD_ENROLMENT_CODE)
    return [LedgerEvent(terminal_enrolled=Subject(id=terminal_id))]


def fix_terminal(
    terminal_id: str, table_id: str, seat: int, books: Books, now_ms: int
) -> list[LedgerEvent]:
    working = {key: each for key, each in books.floor.terminals.items() if not each.revoked}
    if terminal_id not in working:
        raise Refused(WalletReason.NO_SUCH_TERMINAL)
    if working[terminal_id].is_shoe:
        # Its token names its table, and lasts until it is revoked.
        raise Refused(CallReason.BAD_FIELD, "to move a shoe, revoke it and add it again")
    if (table_id or seat) and seat > (seats := _opened_table(books, table_id).seats):
        raise Refused(CallReason.BAD_FIELD, f"{table_id} has {counted(seats, 'seat')}")
    for key, each in working.items():
        if seat and key != terminal_id and (each.fixed_table, each.fixed_seat) == (table_id, seat):
            raise Refused(WalletReason.SEAT_HAS_TERMINAL, key, terminal_id=key)
    return [LedgerEvent(terminal_fixed=TerminalFixed(id=terminal_id, table_id=table_id, seat=seat))]


def sign_in(
    subject: str, session: str, terminal_id: str, books: Books, now_ms: int
) -> list[LedgerEvent]:
    """Starts a session for someone whose PIN or password was right.

    It checks for a revocation, since one may have come while the secret was being verified.
    """
    if subject.startswith(STAFF):
        if books.floor.staff[subject].revoked:
            raise Refused(WalletReason.BAD_CREDENTIALS)
        mark = SessionMark(session=session, ends_ms=now_ms + STAFF_SESSION_MS)
        return [LedgerEvent(signed_in=mark)]
    books.open_player(subject)
    terminal = books.floor.terminals.get(terminal_id)
    if terminal and terminal.revoked:
        raise Refused(WalletReason.TERMINAL_NEEDED)
    if not terminal and terminal_id.startswith(TERMINAL):
        # Refuse a terminal that has a valid token but is not listed: nobody could revoke it.
        raise Refused(WalletReason.TERMINAL_NEEDED, "a restore lost this one, so add it again")
    mark = SessionMark(session=session, terminal_id=terminal_id, ends_ms=now_ms + PLAYER_SESSION_MS)
    return [LedgerEvent(player_id=subject, signed_in=mark)]


def change_secret(subject: str, signers: Signers, books: Books, now_ms: int) -> list[LedgerEvent]:
    if subject.startswith(STAFF):
        staff = active_staff(books, subject)
        if subject != signers.actor_id:
            _check_signers(books.floor, staff.role, signers)
        return [LedgerEvent(approver_id=signers.approver_id, secret_changed=Subject(id=subject))]
    books.open_player(subject)
    return [LedgerEvent(player_id=subject, secret_changed=Subject(id=subject))]


def revoke(subject: str, reason: str, books: Books, now_ms: int) -> list[LedgerEvent]:
    event = LedgerEvent(reason=reason, revoked=Subject(id=subject))
    if subject.startswith(STAFF):
        active_staff(books, subject)
    elif subject not in books.floor.terminals:
        if not books.has_player(subject):
            # Leave the subject out: it may be a name or a card number, and refusals are stored.
            raise Refused(WalletReason.NO_SUCH_SUBJECT)
        event.player_id = subject
    return [event]
