"""Players with play money, who exist only on a floor that was made as a demo."""

import re
from collections.abc import Sequence

from croupier.refusals import CallReason, Refused
from croupier.seeds import DemoPlayer
from croupier_wallet.books import cage
from croupier_wallet.books.ledger_writer import LedgerWriter
from croupier_wallet.books.personal_data import NewPerson

TERMINAL_ID = "demo:terminal"


def player_id(key: str) -> str:
    if not re.fullmatch("[a-z0-9-]{1,40}", key):
        detail = f"{key[:50]!r} is not 1 to 40 lower-case letters, digits and hyphens"
        raise Refused(CallReason.BAD_FIELD, detail)
    return f"demo-{key}"


def bot(key: str) -> NewPerson:
    """A player with no name or card, whose key is their nickname."""
    return NewPerson(player_id(key), "", nickname=key)


def seeded_id(player: DemoPlayer) -> str:
    return player_id(player.card_number)


def fund(
    people: Sequence[NewPerson], cents: int, actor_id: str, ledger_writer: LedgerWriter
) -> list[int]:
    """Tops each player up to `cents`, and returns what each then has available."""
    books, by_id = ledger_writer.books, {person.id: person for person in people}
    cage.check_demo(books)
    # Decide for every player before recording anything, so that a refusal changes nothing.
    funding = {each: cage.fund_demo_player(each, cents, books) for each in by_id}
    for events in funding.values():
        for event in events:
            event.actor_id = actor_id
            ledger_writer.record(event)
            if event.HasField("account_opened"):
                ledger_writer.batch.personal_changes.append(by_id[event.player_id])
    return [books.player(person.id).available_cents for person in people]


def seed(players: Sequence[DemoPlayer], ledger_writer: LedgerWriter) -> None:
    """Opens the accounts of a new floor. They have no PIN until the cage sets one."""
    for player in players:
        nickname, card_number = player.nickname, player.card_number
        person = NewPerson(seeded_id(player), nickname, "", card_number, nickname=nickname)
        fund([person], player.balance_cents, "", ledger_writer)
