"""Changes to an account's details. The ledger records that one was made, and never the details."""

from collections.abc import Iterable

from croupier.refusals import Refused
from croupier.v1.ledger_pb2 import LedgerEvent, Subject
from croupier_wallet.books import bans
from croupier_wallet.books.reasons import WalletReason
from croupier_wallet.books.records import PERSON, Bar, Person, PlayerAccount
from croupier_wallet.books.state import Books


def set_nickname(player_id: str, is_taken: bool, books: Books, now_ms: int) -> list[LedgerEvent]:
    books.open_player(player_id)
    if is_taken:
        raise Refused(WalletReason.NICKNAME_TAKEN)
    return [LedgerEvent(player_id=player_id, nickname_set=Subject(id=player_id))]


def replace_card(player_id: str, books: Books, now_ms: int) -> list[LedgerEvent]:
    books.open_player(player_id)
    return [LedgerEvent(player_id=player_id, card_replaced=Subject(id=player_id))]


def take_marks(books: Books, player_id: str, player: PlayerAccount, marks: list[str]) -> None:
    """Makes these the player's marks, and frees those that they no longer have.

    The account inherits the exclusions and bans of the person's erased accounts. Those seem to be
    over, but they bind again if the clock turns out to have been ahead.
    """
    people = list(map(books.person, marks))
    terms = {term for person in people for term in person.exclusions} - set(player.exclusions)
    if terms:
        player.exclusions += sorted(terms)
        books.floor.bars.setdefault(player_id, Bar()).terms += sorted(terms)
    bans.inherit(books.floor, player_id, (each for it in people for each in it.erased_ids))
    for mark in set(player.marks) - set(marks):
        books.keep(PERSON + mark, Person())
    for mark in marks:
        books.keep(PERSON + mark, Person(player_id))
    player.marks = marks


def erase(books: Books, player_id: str, player: PlayerAccount, near_marks: Iterable[str]) -> None:
    """Leaves only marks, by which the erased account is found if the person comes back."""
    player.erased = True
    for mark in player.marks:
        books.keep(PERSON + mark, Person("", list(player.exclusions), [player_id]))
    for mark in near_marks:
        books.keep(PERSON + mark, Person(erased_ids=[*books.person(mark).erased_ids, player_id]))
