"""The players that a call may act for: its token's, and any whose tokens its stream has shown."""

from sys import maxsize

from croupier.games.table.state import Table
from croupier.refusals import CallReason, Refused
from croupier.runtime.security.identity import Caller, Tokens
from croupier.runtime.security.revocations import Revocations
from croupier.runtime.wall_clock import now_ms
from croupier.v1.access_pb2 import ROLE_PLAYER
from croupier_dealer.reasons import DealerReason

MAX_PLAYERS_PER_STREAM = 10_000


class Principals:
    def __init__(self, tokens: Tokens, revocations: Revocations, caller: Caller) -> None:
        self.caller = caller
        self._tokens, self._revocations = tokens, revocations
        self._players = {caller.subject: caller} if caller.role == ROLE_PLAYER else {}
        self._told: dict[str, Caller] = {}
        # The reset position of each player whose token was found good, since every action asks.
        # It holds until the revocations change, or the first of those tokens expires.
        self._checked: dict[str, int] = {}
        self._checked_revision = self._checked_until_ms = 0

    def admit(self, token: str) -> Caller:
        player = self._tokens.verify(token)
        if player.role != ROLE_PLAYER:
            raise Refused(CallReason.ROLE_NOT_ALLOWED, "a command's token is a player's")
        if player.subject not in self._players and len(self._players) >= MAX_PLAYERS_PER_STREAM:
            self._players = {p: known for p, known in self._players.items() if self.includes(p)}
            if len(self._players) >= MAX_PLAYERS_PER_STREAM:
                raise Refused(DealerReason.TOO_MANY, f"{MAX_PLAYERS_PER_STREAM} players a stream")
        self._players[player.subject] = player
        self._checked.pop(player.subject, None)
        return player

    def player(self, player_id: str) -> Caller:
        player = self._players.get(player_id)
        if player is None:
            raise Refused(DealerReason.NOT_YOUR_SITTING)
        self._tokens.check(player)
        return player

    def check_in_hand(self, player_id: str, table: Table) -> None:
        """Refuses unless the player's token may see their cards and act in the latest hand."""
        revision = self._revocations.revision
        if revision != self._checked_revision or now_ms() >= self._checked_until_ms:
            self._checked, self._checked_revision, self._checked_until_ms = {}, revision, maxsize
        if (reset_position := self._checked.get(player_id)) is None:
            player = self.player(player_id)
            reset_position = player.origin.reset_position if player.origin else 0
            if player.origin and not self._revocations.may_end_early(player.origin):
                self._checked[player_id] = reset_position
                self._checked_until_ms = min(self._checked_until_ms, player.expires_ms)
        # Whoever set the PIN knows it, so a hand that began before then is closed to its sessions.
        if reset_position > table.control_position:
            raise Refused(CallReason.HAND_PREDATES_RESET)

    def sees_cards_of(self, player_id: str, table: Table) -> bool:
        if player_id not in self._players:
            return False
        try:
            self.check_in_hand(player_id, table)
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
