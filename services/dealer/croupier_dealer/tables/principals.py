"""The players that a call may act for: its token's, and any whose tokens its stream has shown."""

from croupier.games.table.state import Table
from croupier.refusals import CallReason, Refused
from croupier.runtime.security.identity import Caller, Tokens
from croupier.v1.access_pb2 import ROLE_PLAYER
from croupier_dealer.reasons import DealerReason

MAX_PLAYERS_PER_STREAM = 10_000


class Principals:
    __slots__ = ("_players", "_tokens", "_told", "caller")

    def __init__(self, tokens: Tokens, caller: Caller) -> None:
        self.caller = caller
        self._tokens = tokens
        self._players = {caller.subject: caller} if caller.role == ROLE_PLAYER else {}
        self._told: dict[str, Caller] = {}

    def admit(self, token: str) -> Caller:
        player = self._tokens.verify(token)
        if player.role != ROLE_PLAYER:
            raise Refused(CallReason.ROLE_NOT_ALLOWED, "a command's token is a player's")
        if player.subject not in self._players and len(self._players) >= MAX_PLAYERS_PER_STREAM:
            self._players = {p: known for p, known in self._players.items() if self.includes(p)}
            if len(self._players) >= MAX_PLAYERS_PER_STREAM:
                raise Refused(DealerReason.TOO_MANY, f"{MAX_PLAYERS_PER_STREAM} players a stream")
        self._players[player.subject] = player
        return player

    def player(self, player_id: str) -> Caller:
        player = self._players.get(player_id)
        if player is None:
            raise Refused(DealerReason.NOT_YOUR_SITTING)
        self._tokens.check(player)
        return player

    def player_in_hand(self, player_id: str, table: Table) -> Caller:
        """The player, if their token may see their cards and act in the table's latest hand."""
        player = self.player(player_id)
        # Whoever set the PIN knows it, so a hand that began before then is closed to its sessions.
        if player.origin and player.origin.reset_position > table.control_position:
            raise Refused(CallReason.HAND_PREDATES_RESET)
        return player

    def sees_cards_of(self, player_id: str, table: Table) -> bool:
        if player_id not in self._players:
            return False
        try:
            self.player_in_hand(player_id, table)
        except Refused:
            return False
        return True

    def newly_revoked(self) -> dict[str, Refused]:
        """The players whose tokens have been revoked since the last time of asking, and why."""
        revoked = {}
        for player_id, player in self._players.items():
            try:
                self._tokens.check(player)
            except Refused as refused:
                if refused.reason == CallReason.TOKEN_REVOKED:
                    revoked[player_id] = refused
        told, self._told = self._told, {each: self._players[each] for each in revoked}
        return {each: why for each, why in revoked.items() if told.get(each) != self._told[each]}

    def includes(self, player_id: str) -> bool:
        if player_id not in self._players:
            return False
        try:
            self.player(player_id)
        except Refused:
            return False
        return True
