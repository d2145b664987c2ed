"""Names for the auditor's commands. The auditor knows only ids, so these ask the wallet."""

import re
import sys
from collections.abc import Iterable

from croupier_cli.connect.target import Target
from croupier_cli.connect.wallet import player_id, wallet_at
from croupier_ops.errors import UsageError

_LIKE_AN_ID = re.compile("[a-z]+-[a-z0-9-]+")


async def id_of(target: Target, player: str) -> str:
    """The id of the player with that name, card or id, or "" for none. An id needs no wallet."""
    typed, has_wallet = player.strip().lower(), target.wallet or not target.is_remote
    if typed and target.is_export and not _LIKE_AN_ID.fullmatch(typed):
        raise UsageError("An export has no names or cards. Give the player's id, such as p-3f9c2a")
    if not typed or target.is_export or (not has_wallet and _LIKE_AN_ID.fullmatch(typed)):
        return typed
    async with wallet_at(target, "auditor") as connection:
        return await player_id(connection, player)


async def ids_of(target: Target, players: Iterable[str] | None) -> list[str]:
    """The same for a repeated option, in its order and with each player once."""
    return list(filter(None, dict.fromkeys([await id_of(target, each) for each in players or ()])))


async def names_of(target: Target, player_ids: Iterable[str]) -> dict[str, str]:
    """Each player's name, or a bot's nickname.

    It gives none for an export, or if the wallet is away: history can be read without them.
    """
    from croupier.client.connection import Unanswered
    from croupier.client.players import Players
    from croupier.refusals import Refused

    if target.is_export or not (wanted := sorted(set(player_ids) - {""})):
        return {}
    try:
        async with wallet_at(target, "auditor") as connection:
            found = await Players(connection).names(wanted)
    except (Refused, Unanswered, UsageError) as error:
        print(f"Players are shown without their names. {error}", file=sys.stderr)
        return {}
    return {each.player_id: each.name or each.nickname for each in found.values()}
