"""A tournament on the console's floor, with rivals who play through the SDK."""

from contextlib import suppress

from croupier.client import actions
from croupier.client.tournaments import Tournaments
from croupier.refusals import Refused
from croupier.tournament_ids import table_id
from croupier.v1.access_pb2 import ROLE_SUPERVISOR
from croupier.v1.action_pb2 import Action
from croupier.v1.tournament_pb2 import CANCEL_MODE_ROLL_BACK, CANCEL_MODE_ROLL_FORWARD
from tests.console.harness import unique
from tests.console.pit_browser import Regular
from tests.tournaments.room import settings_of


class Event:
    def __init__(self, harness, tournament_id):
        self.harness, self.id, self.pit = harness, tournament_id, Tournaments(harness._dealers)
        self.path, self.pit_path = (f"/{at}/tournaments/{self.id}" for at in ("terminal", "floor"))
        # By entry.
        self.rivals = {}
        harness._cleanup.push_async_callback(self._cancel)

    async def _cancel(self):
        """Other tests share the floor, so nothing is left running."""
        view, floor = await self.view(), self.harness.floor
        if not view.ended:
            mode = CANCEL_MODE_ROLL_FORWARD if view.level else CANCEL_MODE_ROLL_BACK
            approver = floor.issuer.issue(unique("staff"), ROLE_SUPERVISOR, 60_000)
            await self.pit.cancel(self.id, mode, "the test is over", approver)

    @classmethod
    async def announce(cls, harness, **fields):
        usual = {"name": "Friday Cup", "once": True, "between_hands_ms": 200}
        settings = settings_of(**usual | fields)
        return cls(harness, await Tournaments(harness._dealers).create(unique("cup"), settings))

    def as_player(self, player):
        return Tournaments(self.harness._dealers.as_bearer(player.token))

    async def enter(self, *names):
        players = [await Regular.called(self.harness, name) for name in names]
        for player in players:
            self.rivals[await self.as_player(player).register(self.id)] = player
        return players

    async def view(self):
        return (await self.pit.get(self.id)).tournament.view

    async def standings(self):
        return list((await self.pit.get(self.id, standings=100)).standings)

    async def standing_of(self, player_id):
        return next(each for each in await self.standings() if each.player_id == player_id)

    async def play(self, *, folding=()):
        """Each rival whose turn it is goes all-in, or folds if their entry is in `folding`."""
        for table in (table_id(self.id, number) for number in (await self.view()).tables):
            update = await self.harness.tables.get(table)
            entries = {each.sitting: each.entry for each in update.view.sittings}
            for turn in update.turns:
                if rival := self.rivals.get(entry := entries[turn.sitting]):
                    most = turn.legal_actions[-1]
                    action = Action(kind=most.kind, amount_cents=most.max_cents)
                    if entry in folding and turn.legal_actions[0].kind == actions.FOLD.kind:
                        action = actions.FOLD
                    # A disqualified player's turn can pass meanwhile.
                    with suppress(Refused):
                        await rival.tables.act(table, turn.sitting, turn.decision, action)
