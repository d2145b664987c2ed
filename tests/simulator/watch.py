"""A terminal's end of one table: it follows the table from dealer to dealer, and resumes."""

import asyncio
from functools import partial

from croupier.refusal_message import refused_by
from croupier.refusals import Refused
from croupier.runtime.security.identity import Caller
from croupier.v1 import dealer_pb2 as pb
from croupier.v1.access_pb2 import ROLE_TERMINAL
from croupier.v1.physical_pb2 import CARD_SOURCE_KEYED
from tests.simulator.loop import resolve
from tests.simulator.model.guarantees import Guarantee, require
from tests.simulator.model.response_checker import is_final
from tests.simulator.network import DEADLINE_MS, Stream, Unavailable

COMMANDS = {
    "Act": "act",
    "Sit": "sit",
    "BuyChips": "buy_chips",
    "SitOut": "sit_out",
    "SitIn": "sit_in",
    "Leave": "leave",
    "ShowHand": "show_hand",
}
_TERMINAL = Caller("t-kiosk", ROLE_TERMINAL)
_WATCH_ID = "watch"


class Watch:
    """With players it has a Play stream, which also carries commands. Without, it only looks on."""

    def __init__(self, world, table_id, players=()):
        self.table_id, self.version = table_id, None
        self.turns, self.commitment, self.left = {}, b"", set()
        self.changed = asyncio.Event()
        self._world, self._players = world, players
        self._snapshots = world.rng.random() < 0.3
        self._stream = None
        self._sent, self._replies, self._cards = {}, {}, set()
        self.following = world.loop.spawn(self._follow())

    async def ask(self, method, request, caller):
        if self._stream is None or self._stream.closed:
            raise Unavailable
        was_stored = self._world.checker.is_stored(request, caller.subject)
        self._sent.setdefault(request.request_id, (method, request, caller.subject, was_stored))
        reply = self._replies[request.request_id] = self._world.loop.create_future()
        # The stream has shown the token already. An action without one takes a quicker path.
        is_bare = method == "Act" and self._world.rng.random() < 0.5
        command = pb.Command(token="" if is_bare else caller.subject, **{COMMANDS[method]: request})
        copies = 1 + self._world.faults.strikes("request_repeated")
        self._stream.send(pb.PlayRequest(commands=[command] * copies))
        self._world.loop.after(DEADLINE_MS, resolve, reply, Unavailable())
        return await reply

    async def _follow(self):
        while True:
            self._stream = self._connect()
            try:
                while True:
                    self._read(await self._stream.receive())
            except (Unavailable, Refused) as error:
                self._world.directory.learn(self.table_id, error)
                self._check_resumable(error)
            finally:
                self._stream.close()
                while self._replies:
                    resolve(self._replies.popitem()[1], Unavailable())
            await asyncio.sleep(self._world.rng.uniform(0.01, 0.6))

    def _connect(self):
        world = self._world
        connect = partial(Stream, world, world.directory.dealer_of(self.table_id))
        if not self._players:
            return connect("Watch", _TERMINAL, self._check_update, self._request())
        stream = connect("Play", _TERMINAL, self._check_frame)
        shown = [pb.Command(token=player, show_token={}) for player in self._players]
        stream.send(pb.PlayRequest(commands=[*shown, pb.Command(watch=self._request())]))
        return stream

    def _request(self):
        return pb.WatchRequest(
            request_id=_WATCH_ID,
            table_id=self.table_id,
            after_version=self.version,
            always_snapshot=self._snapshots,
        )

    def _check_update(self, sent):
        update = pb.WatchResponse.FromString(sent).update
        self._world.checker.shown(update, ())
        return pb.PlayResponse(updates=[update])

    def _check_frame(self, sent):
        frame = pb.PlayResponse.FromString(sent)
        for update in frame.updates:
            self._world.checker.shown(update, self._players)
        for answer in frame.answers:
            if answer.request_id in self._sent:
                self._world.checker.answered(*self._sent[answer.request_id], _outcome(answer))
        return frame

    def _read(self, frame):
        for update in frame.updates:
            if not update.HasField("ended"):
                self._apply(update)
            elif self._players:
                self._stream.send(pb.PlayRequest(commands=[pb.Command(watch=self._request())]))
        for answer in frame.answers:
            if reply := self._replies.pop(answer.request_id, None):
                resolve(reply, _outcome(answer))
            elif answer.request_id == _WATCH_ID and answer.HasField("refusal"):
                raise refused_by(answer.refusal)

    def _apply(self, update):
        follows = self.version in (None, update.version - len(update.events))
        require(follows, Guarantee.STREAMS, "an update does not follow", self.version, update)
        self.version = update.version
        self.turns = {turn.sitting: turn for turn in update.turns}
        for event in update.events:
            if event.HasField("hand_started"):
                self.commitment = event.hand_started.commitment
            elif event.HasField("player_left"):
                self.left.add(event.sitting)
        if update.HasField("view"):
            self.commitment = update.view.commitment
        self._check_own_cards(update)
        self.changed.set()
        self.changed.clear()

    def _check_own_cards(self, update):
        table = self._world.history.tables[self.table_id]
        self._cards.update((own.hand, own.sitting) for own in update.own if own.cards)
        newest = table.events[update.version - 1]
        for sitting in () if update.view.settings.cards == CARD_SOURCE_KEYED else self.turns:
            if table.players[sitting] in self._players and newest.HasField("cards_dealt"):
                is_told = (newest.hand, sitting) in self._cards
                require(is_told, Guarantee.STREAMS, "a player must act unseen", update)

    def _check_resumable(self, error):
        if isinstance(error, Refused) and is_final(error):
            behind = self._world.history.tables[self.table_id].version - (self.version or 0)
            require(behind > 1_000, Guarantee.STREAMS, "a watch cannot resume", error, behind)
            self.version = None


def _outcome(answer):
    if answer.HasField("refusal"):
        return refused_by(answer.refusal)
    return pb.Receipt(version=answer.version, sitting=answer.sitting)
