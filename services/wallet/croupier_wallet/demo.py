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


def seeded_id(player: DemoPlayer) -> str:
    return player_id(player.card_number)


def fund(
    player_ids: Sequence[str], cents: int, actor_id: str, ledger_writer: LedgerWriter
) -> list[int]:
    """Tops each player up to `cents`, and returns what each then has available."""
    books = ledger_writer.books
    cage.check_demo(books)
    # Decide for every player before recording anything, so that a refusal changes nothing.
    funding = {each: cage.fund_demo_player(each, cents, books) for each in player_ids}
    for events in funding.values():
        for event in events:
            event.actor_id = actor_id
            ledger_writer.record(event)
    return [books.player(each).available_cents for each in player_ids]


def seed(players: Sequence[DemoPlayer], ledger_writer: LedgerWriter) -> None:
    """Opens the accounts of a new floor. They have no PIN until the cage sets one."""
    for player in players:
        own_id = seeded_id(player)
        fund([own_id], player.balance_cents, "", ledger_writer)
        ledger_writer.batch.personal_changes.append(
            NewPerson(own_id, player.nickname, "", player.card_number)
        )
