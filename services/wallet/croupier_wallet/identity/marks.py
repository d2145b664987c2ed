"""Marks: keyed digests of a name with a birth date, or of a document, that recognise a person.

Release 0.1.0 gave different names one mark, such as राम and रीमा. So an account that is found by a
mark of that form is compared by its details. An erased account has none, so its exclusion binds
everyone who shares the mark.
"""

from collections.abc import Callable, Collection, Sequence
from datetime import date
from typing import NamedTuple

from croupier.names import first_release_words, plain_words
from croupier.refusals import CallReason, Refused
from croupier.runtime.security.keys import Keys
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_wallet.books import bans, cage, player_limits
from croupier_wallet.books.reasons import WalletReason
from croupier_wallet.books.state import Books
from croupier_wallet.identity.details import Details

# What two people have in common, as `NearMatch.matched` names it.
NAME, DOCUMENT, SURNAME = "name_and_birth_date", "document", "surname_and_birth_date"


class Marks(NamedTuple):
    """The marks of one detail: the name with the birth date, or the document."""

    of: str
    exact: str
    # In 0.1.0's form, which others may share. The first is the one that 0.1.0 would have stored.
    loose: list[str]
    # Whether the first loose mark leaves nothing out, as with any name in Latin letters.
    loose_is_whole: bool

    @property
    def every(self) -> tuple[str, ...]:
        return self.exact, *self.loose


def marks_of(keys: Keys, name: str, born: str, document: str) -> list[Marks]:
    """A person's marks. The order of their names and the spacing of a document do not matter."""

    def marks(of: str, text: str, spell: Callable[[list[str]], str]) -> Marks:
        whole = spell(plain_words(text))
        loose = dict.fromkeys([*map(spell, first_release_words(text)), whole])
        exact, *digests = (keys.identity_digest(each).hex() for each in (f"exact/{whole}", *loose))
        return Marks(of, exact, digests, next(iter(loose)) == whole)

    found = [marks(NAME, name, lambda words: f"person/{born}/{' '.join(sorted(words))}")]
    if plain_words(document):
        found.append(marks(DOCUMENT, document, lambda words: f"document/{''.join(words)}"))
    return found


def is_same_person(keys: Keys, sought: Marks, holder: Details) -> bool:
    """Whether the holder of one of these marks is the person sought.

    They are not if their details give only a loose mark. If their details give none, the mark is
    one that they kept through a correction.
    """
    theirs = {mark for each in marks_of(keys, *holder) for mark in each.every}
    return sought.exact in theirs or theirs.isdisjoint(sought.loose)


class Applicant(NamedTuple):
    """Someone whose details are to go on an account."""

    player_id: str
    born: date
    marks: Sequence[Marks]
    # Players who share a loose mark but are other people. Their marks are ignored.
    others: Collection[str]
    # Accounts that may be the same person's.
    near: Sequence[str]


def open_account(
    applicant: Applicant, reason: str, supervisor_id: str, books: Books, now_ms: int
) -> list[LedgerEvent]:
    cage.check_age(applicant.born, books, now_ms)
    event = LedgerEvent(player_id=applicant.player_id)
    event.account_opened.marks[:] = _free_marks(applicant, books, now_ms)
    if barred := _barred_matches(applicant, bool(reason and supervisor_id), books, now_ms):
        event.account_opened.cleared_ids[:] = barred
        event.reason, event.approver_id = reason, supervisor_id
    return [event]


def correct_details(
    applicant: Applicant,
    changed: Sequence[str],
    reason: str,
    supervisor_id: str,
    books: Books,
    now_ms: int,
) -> list[LedgerEvent]:
    """A barred player keeps their old marks too, so that a correction cannot free the old name."""
    player_id = applicant.player_id
    player = books.open_player(player_id)
    if not changed:
        raise Refused(CallReason.BAD_FIELD, "the account has those details already")
    if "birth_date" in changed:
        cage.check_age(applicant.born, books, now_ms)
    kept = player.marks if bans.is_barred(bans.standing(books, player_id, now_ms)) else []
    event = LedgerEvent(player_id=player_id, reason=reason)
    corrected = event.details_corrected
    corrected.marks[:] = list(dict.fromkeys([*_free_marks(applicant, books, now_ms), *kept]))
    corrected.changed[:] = changed
    if barred := _barred_matches(applicant, bool(reason and supervisor_id), books, now_ms):
        corrected.cleared_ids[:], event.approver_id = barred, supervisor_id
    return [event]


def _free_marks(applicant: Applicant, books: Books, now_ms: int) -> list[str]:
    """The marks to store, unless one shows another account, an exclusion or a ban.

    No refusal quotes the person's details, since refusals stay in the ledger.
    """
    floor, stored = books.floor, []
    for marks in applicant.marks:
        usable = [it for it in marks.every if books.person(it).player_id not in applicant.others]
        for person in map(books.person, usable):
            if (holder := person.player_id) not in ("", applicant.player_id):
                detail = f"the {marks.of.replace('_', ' ')} of {holder}"
                raise Refused(
                    WalletReason.ACCOUNT_EXISTS, detail, player_id=holder, matched=marks.of
                )
            player_limits.check_not_excluded(floor, person.exclusions, now_ms)
            for erased_id in person.erased_ids:
                bans.check_not_banned(floor, erased_id, now_ms)
        is_whole = marks.loose_is_whole and marks.loose[0] in usable
        stored.append(marks.loose[0] if is_whole else marks.exact)
    return stored


def _barred_matches(applicant: Applicant, is_cleared: bool, books: Books, now_ms: int) -> list[str]:
    """The near matches who are excluded or banned. Refuses unless a supervisor has cleared them."""
    standings = {each: bans.standing(books, each, now_ms) for each in applicant.near}
    barred = [each for each, standing in standings.items() if bans.is_barred(standing)]
    if barred and not is_cleared:
        how = "banned" if standings[barred[0]].banned else "self-excluded"
        detail = f"the surname and birth date of {barred[0]}, who is {how}"
        raise Refused(WalletReason.NEAR_MATCH_BARRED, detail, player_id=barred[0], matched=SURNAME)
    return barred
