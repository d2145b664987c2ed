"""Checks that the staff named in an entry were on the roster, in a role that allows the act.

A call that was let in just before a revocation may commit just after it, and a service may stall in
between. So an act of revoked staff is a fault only once its log has grown in ten different minutes
since.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

from croupier.durations import DAY_MS
from croupier.enum_words import enum_word
from croupier.jackpots.pools import ORDERED_FACTS
from croupier.journal.entry import LEDGER_LOG, START, Entry
from croupier.roles import APPROVER_ROLES, OWNER
from croupier.v1.access_pb2 import (
    ROLE_ADMINISTRATOR,
    ROLE_ANALYST,
    ROLE_AUDITOR,
    ROLE_CASHIER,
    ROLE_CROUPIER,
    Role,
)
from croupier.v1.audit_log_pb2 import Checkpoint
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_auditor.checkpoints.format import heads_of
from croupier_auditor.checks.findings import Check, Report, finding
from croupier_auditor.checks.ledger_state import LedgerProjection
from croupier_auditor.checks.observer import Recorded, TableEntry
from croupier_auditor.checks.settlement_lag import WORKING_MINUTES, Moment

_STAFF = "staff:"
_OFFICE, _PIT = (ROLE_ADMINISTRATOR,), APPROVER_ROLES
_CAGE = (ROLE_CASHIER, *_PIT)
_ANY = (ROLE_CROUPIER, ROLE_ANALYST, ROLE_AUDITOR, *_CAGE)

# Who may cause each kind of ledger entry. A kind that only follows from another is not listed.
_ROLES: dict[str, Collection[int]] = {
    **dict.fromkeys(("signed_in", "signed_out"), _ANY),
    **dict.fromkeys(("account_opened", "cash_deposited", "cash_paid", "balance_adjusted"), _CAGE),
    **dict.fromkeys(("limit_set", "self_excluded", "secret_changed"), _CAGE),
    **dict.fromkeys(("drawer_opened", "drawer_filled", "drawer_dropped", "drawer_closed"), _CAGE),
    **dict.fromkeys(("count_differed", "count_corrected", "receipt_reversed"), _CAGE),
    **dict.fromkeys(("bank_transferred", "vault_counted"), _PIT),
    **dict.fromkeys(("details_corrected", "card_replaced", "nickname_set"), _CAGE),
    **dict.fromkeys(("player_banned", "ban_lifted", "payouts_frozen", "payouts_released"), _PIT),
    **dict.fromkeys(ORDERED_FACTS, _PIT),
    "terminal_fixed": _PIT,
    "role_changed": _OFFICE,
    **dict.fromkeys(("win_approved", "win_rejected", "freeze_lifted"), _PIT),
    **dict.fromkeys(("revoked", "floor_reopened"), _PIT),
    **dict.fromkeys(("staff_added", "terminal_added", "details_erased", "policy_set"), _OFFICE),
}
_PLAYERS_OWN = (
    "nickname_set",
    "signed_in",
    "signed_out",
    "limit_set",
    "self_excluded",
    "secret_changed",
)
# Release 0.1.0's digests are shorter, and it let one administrator add or reset an approver.
_DIGEST_BYTES = 64


@dataclass
class Member:
    role: int
    # The position of the entry that added them, and a moment before it.
    position: int
    before: Moment
    # From their revocation on: the minutes in which each log has grown.
    minutes_since: dict[str, int] | None = None
    # The last position of each log at which they may still be named.
    until: Moment = field(default_factory=dict)

    def may_act(self, entry: Entry) -> bool:
        after = self.before.get(entry.log, 0)
        return after < entry.position <= self.until.get(entry.log, entry.position)


@dataclass
class Roster:
    members: dict[str, Member] = field(default_factory=dict)
    # The roles that staff had before a change. Each ends as a revoked member does.
    former: dict[str, list[Member]] = field(default_factory=dict)
    last_minute: Moment = field(default_factory=dict)
    approvers_take_two: bool = False
    # By a restore's checkpoint: until when a token from the lost history may still work.
    lost_tokens_until_ms: dict[int, int] = field(default_factory=dict)


class StaffCheck:
    def __init__(
        self,
        report: Report,
        roster: Roster,
        projection: LedgerProjection,
        restores: Sequence[Checkpoint],
    ) -> None:
        self.roster, self._report, self._projection = roster, report, projection
        self._restores = [(restore, heads_of(restore)) for restore in restores]

    def minute_began(self, moment: Moment) -> None:
        earlier, self.roster.last_minute = self.roster.last_minute, moment
        grown = {log for log, position in moment.items() if position > earlier.get(log, 0)}
        for member in chain(self.roster.members.values(), *self.roster.former.values()):
            if (minutes := member.minutes_since) is None:
                continue
            for log in grown - member.until.keys():
                minutes[log] = minutes.get(log, 0) + 1
                if minutes[log] >= WORKING_MINUTES:
                    member.until[log] = moment[log]

    def check_ledger(self, entry: Entry, event: LedgerEvent, name: str, before: Moment) -> None:
        self._follow_restores(entry, event, name)
        # Skips an entry that a restore carried over, since its staff belong to the lost history.
        # `BooksCheck` checks that there was such a restore.
        if not event.HasField("carried_from"):
            self._check_name(entry, event.actor_id, _roles_for(event, name))
            self._check_name(entry, event.approver_id, APPROVER_ROLES)
            for expected, actual in self._objections(event, name):
                self._report(finding(Check.STAFF, entry, expected, actual))
        members = self.roster.members
        if name == "staff_added":
            added = event.staff_added
            members.setdefault(added.staff_id, Member(added.role, entry.position, before))
        elif member := members.get(staff_id := event.role_changed.staff_id):
            member.minutes_since = member.minutes_since or {}
            self.roster.former.setdefault(staff_id, []).append(member)
            members[staff_id] = Member(event.role_changed.role, entry.position, before)
        elif (member := members.get(event.revoked.id)) and member.minutes_since is None:
            member.minutes_since = {}

    def check_table(self, recorded: Recorded) -> None:
        """Checks the staff named in a table's or a tournament's event.

        Call it once the ledger has been read to its end, or the roster may still lack them.
        """
        entry, private = recorded.entry, recorded.fact.private
        # A card that is scanned again names whoever ordered that, and who may have left since. The
        # rules check that it is the order's supervisor, and the order itself was checked here.
        is_rescan = recorded.name == "card_corrected" and private and private.sealed_card
        for staff_id in (
            (private.staff_id, private.approver_id) if private and not is_rescan else ()
        ):
            self._check_name(entry, staff_id, _PIT, recorded.hand)
        is_taken = isinstance(recorded, TableEntry) and recorded.fact.event.croupier_changed.present
        if private and is_taken:
            self._check_name(entry, private.croupier_id, (ROLE_CROUPIER,), recorded.hand)

    def _check_name(
        self, entry: Entry, staff_id: str, roles: Collection[int], hand: int = 0
    ) -> None:
        if staff_id in ("", OWNER) or not roles:
            return
        member, former = self.roster.members.get(staff_id), self.roster.former.get(staff_id, ())
        if any(each.role in roles and each.may_act(entry) for each in former):
            return
        if member is None or entry.position <= member.before.get(entry.log, 0):
            # A demo's console makes its visitors supervisors, with no entry.
            fault = "" if self._projection.demo else "was not on the staff"
        elif member.role not in roles:
            fault = f"has the role {_role_name(member.role)}"
        else:
            is_late = entry.position > member.until.get(entry.log, entry.position)
            fault = "had been revoked" if is_late else ""
        if fault and not self._may_be_lost(entry, staff_id):
            expected = f"staff in the role {' or '.join(map(_role_name, roles))}"
            self._report(finding(Check.STAFF, entry, expected, f"{staff_id}, who {fault}", hand))

    def _objections(self, event: LedgerEvent, name: str) -> Iterator[tuple[str, str]]:
        roster, actor_id = self.roster, event.actor_id
        roster.approvers_take_two |= len(event.digest) == _DIGEST_BYTES
        if name == "staff_added" and event.staff_added.staff_id in roster.members:
            yield "a new member of staff", f"{event.staff_added.staff_id} again"
        reset = roster.members.get(event.secret_changed.id)
        role = reset.role if reset and actor_id != event.secret_changed.id else None
        is_alone = actor_id != OWNER and event.approver_id in ("", actor_id)
        if (role or event.staff_added.role) in APPROVER_ROLES and is_alone:
            if roster.approvers_take_two and self._approvers_ever() >= 2:
                yield "two people to add or reset an approver", f"{actor_id or 'nobody'} alone"
        elif is_alone and (changed := roster.members.get(event.role_changed.staff_id)):
            roles = changed.role, event.role_changed.role
            if any(each in APPROVER_ROLES for each in roles) and self._approvers_ever() >= 2:
                yield "two people to change an approver's role", f"{actor_id or 'nobody'} alone"

    def _approvers_ever(self) -> int:
        former = self.roster.former
        return sum(
            any(each.role in APPROVER_ROLES for each in (member, *former.get(staff_id, ())))
            for staff_id, member in self.roster.members.items()
        )

    def _follow_restores(self, entry: Entry, event: LedgerEvent, name: str) -> None:
        """Records until when tokens from before each restore may still work.

        A restore by release 0.1.0 ended no session, and a session lasts less than a day.
        """
        until_ms = self.roster.lost_tokens_until_ms
        for restore, heads in self._restores:
            if entry.position > heads.get(LEDGER_LOG, START).position:
                until_ms.setdefault(restore.number, max(restore.time_ms, entry.time_ms) + DAY_MS)
        if name == "floor_restored":
            until_ms[event.floor_restored.checkpoint] = 0

    def _may_be_lost(self, entry: Entry, staff_id: str) -> bool:
        """Whether they can have been added and have signed in after a backup that was restored."""
        member, until_ms = self.roster.members.get(staff_id), self.roster.lost_tokens_until_ms
        return staff_id.startswith(_STAFF) and any(
            entry.position > heads.get(entry.log, START).position
            and entry.time_ms < until_ms.get(restore.number, restore.time_ms + DAY_MS)
            and (member is None or member.position > heads.get(LEDGER_LOG, START).position)
            for restore, heads in self._restores
        )


def _roles_for(event: LedgerEvent, name: str) -> Collection[int]:
    """The roles that may cause this ledger event. Empty if the actor need not be staff."""
    if name in _PLAYERS_OWN and event.actor_id == event.player_id:
        return ()
    if event.secret_changed.id == event.actor_id:
        return _ANY
    if (event.secret_changed.id or event.revoked.id).startswith(_STAFF):
        return _OFFICE
    return _ROLES.get(name, ())


def _role_name(role: int) -> str:
    return enum_word(Role, role) if role in Role.values() else str(role)
