"""An example of each command, with the floor set up for it."""

import itertools
from typing import NamedTuple

from google.protobuf.message_factory import GetMessageClass

from croupier.durations import HOUR_MS
from croupier.runtime.wall_clock import now_ms
from croupier.v1 import tournament_pb2
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR, ROLE_CASHIER, ROLE_SUPERVISOR
from croupier.v1.action_pb2 import ACTION_KIND_FOLD
from croupier.v1.physical_pb2 import CARD_SOURCE_KEYED, CARD_SOURCE_SHOE, DEAL_WAIT_RESULT
from croupier.v1.table_pb2 import TABLE_STATUS_DRAINING, TABLE_STATUS_PAUSED
from croupier.v1.tournament_service_pb2 import GetTournamentRequest
from croupier.v1.tournament_service_pb2_grpc import TournamentServiceStub
from tests.dealer.harness import BUY_IN, grand_prix, holdem
from tests.dealer.physical import Crew
from tests.jackpots.terms import bad_beat, progressive
from tests.request_conflicts.commands import COMMANDS, send
from tests.support.waiting import eventually
from tests.tournaments.room import level, payouts, settings_of
from tests.wallet.harness import PIN, seeded

PASSWORD = "a long enough phrase"
REBUYS = {"rebuy_level": 1, "rebuy_cents": 1_00, "rebuy_chips": 500, "rebuy_ms": HOUR_MS}


class Example(NamedTuple):
    token: str
    fields: dict
    # By field, where the usual change would be malformed.
    others: dict = {}  # noqa: RUF012
    # By field, where the change is refused before its id is looked at.
    refusals: dict = {}  # noqa: RUF012


class Examples:
    """A method for each command, named as its request, sets the floor up and gives examples."""

    def __init__(self, harness):
        self.harness, self.numbers = harness, itertools.count(1)
        self.owner = harness.services.token(ROLE_ADMINISTRATOR, "owner")
        self.approver = harness.services.token(ROLE_SUPERVISOR, "staff:two")
        self.bystander = None

    async def ask(self, name, token="", /, **fields):
        [command] = [each for each in COMMANDS if each.method.name == name]
        request = GetMessageClass(command.type)(request_id=self.name(), **fields)
        return await send(self.harness, command, token or self.owner, request)

    def name(self):
        return f"n{next(self.numbers)}x"

    async def new_player(self):
        opened = await self.ask("OpenAccount", name=self.name(), birth_date="1980-01-01", pin=PIN)
        await self.ask("Deposit", player_id=opened.player.player_id, amount_cents=100_00)
        return opened.player.player_id

    async def two_players(self):
        """A new one, and the one whom all changed requests name. Those change nothing."""
        self.bystander = self.bystander or await self.new_player()
        return await self.new_player(), self.bystander

    async def about_a_player(self, **fields):
        one, other = await self.two_players()
        return [Example(self.owner, {"player_id": one, **fields}, {"player_id": other})]

    async def twin_tables(self, keys=("a", "b"), game=holdem):
        """Two tables whose sittings and decisions have the same numbers, and the first seat."""
        ids = self.name(), self.name()
        for table_id in ids:
            seats = await self.harness.deal(game(), keys, table_id)
        return *ids, seats[0]

    async def about_a_table(self, **fields):
        one, other, _ = await self.twin_tables()
        return [Example(self.owner, {"table_id": one, **fields}, {"table_id": other})]

    async def about_a_sitting(self, **fields):
        one, other, seat = await self.twin_tables(["a"])
        fields = {"table_id": one, "sitting": seat.sitting, **fields}
        return [Example(seat.token, fields, {"table_id": other}, {"sitting": "NO_SUCH_SITTING"})]

    def with_settings(self, table_ids, other_id, **fields):
        others = {
            "table_id": other_id,
            "settings.chip_cents": 2,
            "settings.seats": 2,
            "settings.holdem.straddle_cents": 400,
        }
        raked = holdem(action_ms=60_000, between_hands_ms=0, absence_ms=60_000)
        raked.holdem.rake_basis_points, raked.holdem.rake_cap_cents = 500, 3_00
        with_bonuses = seeded("grand-prix-5")
        with_bonuses.chip_cents = 1
        cap = with_bonuses.grand_prix.payout_cap
        cap.amount_cents = cap.amount_cents or 1_000_000_00
        # No cash table may have these.
        only_tournaments = "settings.tournament_id", "settings.holdem.big_blind_ante"
        refusals = dict.fromkeys(only_tournaments, "BAD_SETTINGS")
        return [
            Example(
                self.owner, {"table_id": table_id, "settings": settings, **fields}, others, refusals
            )
            for table_id, settings in zip(table_ids, (raked, with_bonuses), strict=True)
        ]

    async def OpenAccountRequest(self):
        fields = {"name": "Ann Lee", "birth_date": "1980-01-01", "document": "ab 1", "pin": PIN}
        # The second has the same marks, and is still not what was asked.
        return [
            Example(self.owner, fields, {"birth_date": "1980-01-02"}),
            Example(
                self.owner,
                fields | {"name": "Bo Ray", "document": "cd 2"},
                {"birth_date": "1980-01-02", "name": "Ray Bo", "document": "CD2"},
            ),
        ]

    async def DepositRequest(self):
        return await self.about_a_player(amount_cents=5_00)

    PayOutRequest = DepositRequest

    async def AdjustRequest(self):
        return await self.about_a_player(amount_cents=5, reason="Due", approver_token=self.approver)

    async def ErasePlayerRequest(self):
        return await self.about_a_player()

    async def SetPolicyRequest(self):
        return [Example(self.owner, {"minimum_age": 21})]

    async def SetLimitRequest(self):
        return await self.about_a_player(kind=1, period=1, most=500_00)

    async def SelfExcludeRequest(self):
        return await self.about_a_player(days=30)

    async def SetPinRequest(self):
        return await self.about_a_player(pin="1111")

    async def AddStaffRequest(self):
        fields = {"username": self.name(), "name": "A", "role": ROLE_CASHIER, "password": PASSWORD}
        return [Example(self.owner, fields, {"role": ROLE_SUPERVISOR})]

    async def SetPasswordRequest(self):
        [added] = await self.AddStaffRequest()
        await self.ask("AddStaff", **added.fields)
        return [Example(self.owner, {"username": added.fields["username"], "password": PASSWORD})]

    async def SetRoleRequest(self):
        [added] = await self.AddStaffRequest()
        await self.ask("AddStaff", **added.fields)
        return [
            Example(self.owner, {"username": added.fields["username"], "role": ROLE_SUPERVISOR})
        ]

    async def FixTerminalRequest(self):
        terminal_id = (await self.ask("AddTerminal", name="Door")).terminal_id
        return await self.about_a_table(terminal_id=terminal_id, seat=1)

    async def SetNicknameRequest(self):
        return await self.about_a_player(nickname=self.name())

    async def CorrectDetailsRequest(self):
        [example] = await self.about_a_player(name=self.name(), birth_date="1981-01-01")
        return [example._replace(others=example.others | {"birth_date": "1981-01-02"})]

    ReplaceCardRequest = ErasePlayerRequest

    async def BanPlayerRequest(self):
        return await self.about_a_player(reason="Collusion")

    async def LiftBanRequest(self):
        [example] = await self.BanPlayerRequest()
        await self.ask("BanPlayer", **example.fields)
        return [example]

    async def FreezePayoutsRequest(self):
        return await self.about_a_player(reason="Inquiry", approver_token=self.approver)

    async def ReleasePayoutsRequest(self):
        [example] = await self.FreezePayoutsRequest()
        await self.ask("FreezePayouts", **example.fields)
        return [example]

    async def AddTerminalRequest(self):
        return [Example(self.owner, {"name": "Door"})]

    async def EnrolRequest(self):
        # With no token the code says who is calling, and two terminals may both choose an id.
        code = (await self.ask("AddTerminal", name="Door")).code
        return [Example("", {"code": code}, {}, {"code": "BAD_ENROLMENT_CODE"})]

    async def RevokeRequest(self):
        one, other = await self.two_players()
        return [Example(self.owner, {"subject": one}, {"subject": other})]

    # The wallet keeps a refusal as it does any answer, so these need no win, freeze or restore.

    async def DecideHeldWinRequest(self):
        win = {"table_id": "t", "hand": 1, "sitting": 2}
        return [Example(self.owner, win | {"reject": {"reason": "Wrong"}})]

    async def OpenJackpotRequest(self):
        others = {"settings.holdem.rules.least_losing_hand": bytes(range(5))}
        of_each_game = progressive(ceiling_cents=10**9), bad_beat(ceiling_cents=10**9)
        return [
            Example(self.owner, {"jackpot_id": self.name(), "settings": settings}, others)
            for settings in of_each_game
        ]

    ChangeJackpotRequest = OpenJackpotRequest

    async def CorrectJackpotRequest(self):
        return [Example(self.owner, {"jackpot_id": "j", "reason": "Mistyped"})]

    RetireJackpotRequest = CorrectJackpotRequest

    async def ReleaseTableRequest(self):
        return [Example(self.owner, {"table_id": "t", "reason": "Looked into"})]

    async def EnterLostCashRequest(self):
        paper = {"player_id": "p-1", "amount_cents": 5_00}
        return [Example(self.owner, {"receipt_number": 7, "paper": paper})]

    async def OpenDrawerRequest(self):
        return [Example(self.approver, {"float_cents": 5_00})]

    async def FillDrawerRequest(self):
        return [Example(self.owner, {"amount_cents": 5_00, "approver_token": self.approver})]

    DropCashRequest = FillDrawerRequest

    async def CountVaultRequest(self):
        fields = {"counted_cents": 5_00, "reason": "Over", "approver_token": self.approver}
        return [Example(self.owner, fields)]

    async def CloseDrawerRequest(self):
        await self.new_player()
        return await self.CountVaultRequest()

    CorrectCountRequest = CountVaultRequest

    async def TransferWithBankRequest(self):
        fields = {"amount_cents": 5_00, "reason": "Slip 1", "approver_token": self.approver}
        return [Example(self.owner, fields)]

    async def ReverseRequest(self):
        one = await self.new_player()
        slip = (await self.ask("Deposit", player_id=one, amount_cents=50_00)).receipt
        fields = {"receipt_number": slip.number, "reason": "Slip", "approver_token": self.approver}
        return [Example(self.owner, fields | {"replacement": {"amount_cents": 5_00}})]

    async def ReopenFloorRequest(self):
        return [Example(self.owner, {})]

    async def JoinListRequest(self):
        return [Example((await self.harness.player(self.name())).token, {"table_id": "t"})]

    async def LeaveListRequest(self):
        return [Example(self.owner, {"ticket": 1})]

    async def AcknowledgeFindingsRequest(self):
        fields = {"findings": [{"check": "rules", "expected": "x"}], "reason": "Looked into"}
        fields["approver_token"] = self.approver
        return [Example(self.owner, fields, {"finding_ids": ["0" * 32]})]

    async def RecordVerdictRequest(self):
        players = [(await self.harness.player(self.name())).player_id for _ in range(2)]
        return [Example(self.owner, {"players": players, "ruling": 1, "reason": "Friends"})]

    async def SitRequest(self):
        one, other, _ = await self.twin_tables(["a"])
        player = await self.harness.player(self.name())
        others = {"table_id": other, "buy_in_cents": BUY_IN}
        return [Example(player.token, {"table_id": one, "seat": 3}, others)]

    async def ShowHandRequest(self):
        one, other, seat = await self.twin_tables()
        for table_id in one, other:
            folder, fields = await self.harness.next_action(table_id)
            fields["action"].kind = ACTION_KIND_FOLD
            await self.harness.call(folder.token, "Act", **fields)
        fields = {"table_id": one, "sitting": seat.sitting, "hand": 1}
        return [Example(seat.token, fields, {"table_id": other}, {"sitting": "NO_SUCH_SITTING"})]

    async def BuyChipsRequest(self):
        return await self.about_a_sitting(amount_cents=BUY_IN // 2)

    async def SitOutRequest(self):
        return await self.about_a_sitting()

    LeaveRequest = SitOutRequest

    async def SitInRequest(self):
        [example] = await self.about_a_sitting()
        await self.harness.call(example.token, "SitOut", **example.fields)
        return [example]

    async def ActRequest(self):
        examples = []
        for game in (holdem, grand_prix):
            one, _, _ = await self.twin_tables(game=game)
            seat, fields = await self.harness.next_action(one)
            others = {"action.kind": ACTION_KIND_FOLD, "table_id": "none", "sitting": 99}
            # An action's id belongs to its decision, so these three name another command.
            refusals = {
                "table_id": "NO_SUCH_TABLE",
                "sitting": "NO_SUCH_SITTING",
                "decision": "DECISION_CLOSED",
            }
            examples.append(Example(seat.token, fields, others | {"decision": 9_999}, refusals))
        return examples

    async def OpenTableRequest(self):
        return self.with_settings((self.name(), self.name()), self.name())

    async def ChangeSettingsRequest(self):
        table_ids = self.name(), self.name(), self.name()
        for table_id, settings in zip(table_ids, (holdem(), grand_prix(), holdem()), strict=True):
            await self.harness.pit("OpenTable", table_id=table_id, settings=settings)
        return self.with_settings(table_ids[:2], table_ids[2])

    async def SetTableStatusRequest(self):
        return await self.about_a_table(status=TABLE_STATUS_PAUSED)

    async def SetFloorStatusRequest(self):
        await self.twin_tables()
        return [Example(self.owner, {"status": TABLE_STATUS_DRAINING})]

    async def RemovePlayerRequest(self):
        [example] = await self.about_a_sitting(reason="Rude")
        return [Example(self.owner, example.fields, example.others)]

    async def MovePlayerRequest(self):
        [example] = await self.about_a_sitting(reason="Balancing")
        to_table_id = example.others["table_id"]
        return [Example(self.owner, example.fields | {"to_table_id": to_table_id}, example.others)]

    async def VoidHandRequest(self):
        return await self.about_a_table(hand=1, reason="Misdeal", approver_token=self.approver)

    async def entered(self, count=2, **settings):
        """A heads-up sit-and-go's id, another's, and its players by entry."""
        settings = settings_of(**{"max_entries": 2, "between_hands_ms": HOUR_MS} | settings)
        one, other = [
            (await self.ask("CreateTournament", series=self.name(), settings=settings))
            for _ in range(2)
        ]
        named, players = {"tournament_id": one.tournament_id}, {}
        for _ in range(count):
            player = await self.harness.player(self.name())
            players[(await self.ask("Register", player.token, **named)).entry] = player
        return named, {"tournament_id": other.tournament_id}, players

    async def by_an_entrant(self, count=2, **settings):
        named, others, players = await self.entered(count, **settings)
        return [Example(players[min(players)].token, named, others)]

    async def RegisterRequest(self):
        named, others, _ = await self.entered(0)
        return [Example((await self.harness.player(self.name())).token, named, others)]

    async def UnregisterRequest(self):
        named, others, players = await self.entered(1)
        return [Example(self.owner, named | {"player_id": players.popitem()[1].player_id}, others)]

    async def RebuyRequest(self):
        return await self.by_an_entrant(**REBUYS)

    async def AddOnRequest(self):
        levels, add_on = [level(5, 10, 0, 100, HOUR_MS)], {"add_on_cents": 1, "add_on_chips": 1}
        [example] = await self.by_an_entrant(levels=levels, **REBUYS, **add_on)
        await eventually(lambda: self.own(example.token, example.fields, "may_add_on"))
        return [example]

    async def DeclineRebuyRequest(self):
        # The blinds put both players all-in, until one has no chips.
        fast = {"levels": [level(1_000, 1_000)], "between_hands_ms": 1}
        named, others, players = await self.entered(**fast, **REBUYS)

        async def bust():
            for player in players.values():
                if await self.own(player.token, named, "rebuy_left_ms"):
                    return player
            return None

        return [Example((await eventually(bust)).token, named, others)]

    async def tournament(self, token, named):
        connection = self.harness.connection.as_bearer(token)
        get = TournamentServiceStub(connection.channel).GetTournament
        return (await connection.call(get, GetTournamentRequest(**named))).tournament

    async def own(self, token, named, field):
        return getattr((await self.tournament(token, named)).own, field)

    async def ProposeDealRequest(self):
        named, others, players = await self.entered()
        shares = [{"entry": entry, "amount_cents": 100_00} for entry in players]
        deal = {"method": tournament_pb2.DEAL_METHOD_OWN_FIGURES, "shares": shares}
        return [Example(players[min(players)].token, named | deal, others)]

    async def AnswerDealRequest(self):
        named, others, players = await self.entered()
        player = players[min(players)]
        await self.ask("ProposeDeal", player.token, method=tournament_pb2.DEAL_METHOD_ICM, **named)
        offer = (await self.tournament(player.token, named)).view.deal.offer
        return [Example(player.token, named | {"offer": offer, "agreed": True}, others)]

    async def crew(self, cards=CARD_SOURCE_SHOE, moves=0):
        crew = await Crew.at(self.harness, holdem(cards=cards), table_id=self.name())
        for _ in range(moves):
            await crew.move(range(52))
        return crew

    async def at_a_deal(self, crew, token="", **fields):
        if "step" in fields:
            fields["step"] = (await crew.look()).view.deal.step
        others = {"table_id": (await self.crew()).table_id}
        return [Example(token or crew.croupier, {"table_id": crew.table_id, **fields}, others)]

    async def TakeTableRequest(self):
        await (crew := await self.crew()).call("LeaveTable")
        return await self.at_a_deal(crew)

    async def LeaveTableRequest(self):
        return await self.at_a_deal(await self.crew())

    async def ReportCardRequest(self):
        return await self.at_a_deal(await self.crew(), card="As", step=0)

    async def ConfirmDealRequest(self):
        return await self.at_a_deal(await self.crew(CARD_SOURCE_KEYED), step=0)

    async def ConfirmResultRequest(self):
        crew = await self.crew(CARD_SOURCE_KEYED)
        while (await crew.look()).view.deal.wait != DEAL_WAIT_RESULT:
            await crew.move(range(52))
        return await self.at_a_deal(crew, step=0)

    async def DeclareMisdealRequest(self):
        return await self.at_a_deal(await self.crew(), hand=1, reason="Wrong seat")

    async def DeclareExposedCardRequest(self):
        return await self.at_a_deal(await self.crew(moves=3), hand=1, place=3)

    async def DeclareEarlyBoardRequest(self):
        return await self.at_a_deal(await self.crew(moves=4), hand=1)

    async def CorrectCardRequest(self):
        crew = await self.crew(moves=1)
        return await self.at_a_deal(crew, self.owner, hand=1, place=1, reason="Misread")

    async def CreateTournamentRequest(self):
        scheduled = {"starts_ms": now_ms() + HOUR_MS, "min_entries": 2, "late_level": 1}
        settings = settings_of(
            levels=[level(5, 10, 0, HOUR_MS, HOUR_MS), level(20, 40, 0, HOUR_MS, HOUR_MS)],
            payouts=payouts(60, 40),
            bounty_cents=1_00,
            add_on_cents=1,
            add_on_chips=1,
            **scheduled | REBUYS,
        )
        others = {
            "settings.time_zone": "Europe/Bratislava",
            "settings.rebuy_level": 2,
            "settings.rebuy_ms": 100,
            "settings.action_ms": 60_000,
            "settings.payouts.from_entries": 1,
            "settings.payouts.basis_points": [7_000, 3_000],
        }
        return [Example(self.owner, {"series": self.name(), "settings": settings}, others)]

    async def SetTournamentPausedRequest(self):
        named, others, _ = await self.entered(0)
        return [Example(self.owner, named | {"paused": True}, others)]

    async def DisqualifyRequest(self):
        named, others, players = await self.entered()
        fields = {"player_id": players[min(players)].player_id, "reason": "Abuse"}
        return [Example(self.owner, named | fields, others)]

    async def CancelTournamentRequest(self):
        named, others, _ = await self.entered()
        fields = {"mode": tournament_pb2.CANCEL_MODE_ROLL_BACK, "reason": "Fire"}
        return [Example(self.owner, named | fields | {"approver_token": self.approver}, others)]
