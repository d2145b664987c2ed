"""Players who play through the SDK, for the pit's pages to show."""

from croupier.client import actions
from croupier.client.auditor import Auditor
from croupier.client.tables import Tables
from croupier.v1.access_pb2 import ROLE_AUDITOR, ROLE_PLAYER
from tests.console.harness import unique
from tests.support.waiting import eventually


class Regular:
    """A player with an account, who plays through the SDK."""

    def __init__(self, harness, account):
        self.id, self.name, self.card = account.player_id, account.name, account.card_number
        self.token = harness.floor.issuer.issue(self.id, ROLE_PLAYER, 3_600_000)
        self.tables = Tables(harness._dealers.as_bearer(self.token))

    @classmethod
    async def called(cls, harness, name):
        account = await harness.account(unique(name))
        await harness.cage.deposit(account.player_id, 5_000_00)
        return cls(harness, account)

    async def sit(self, table_id, cents=123_00):
        self.sitting = (await self.tables.sit(table_id, buy_in_cents=cents)).sitting
        return self


async def seated(harness, table_id, *names):
    return [await (await Regular.called(harness, name)).sit(table_id) for name in names]


async def fold_a_hand(harness, table_id, players):
    async def turns():
        return (await harness.tables.get(table_id)).turns

    [turn] = await eventually(turns)
    player = next(each for each in players if each.sitting == turn.sitting)
    await player.tables.act(table_id, turn.sitting, turn.decision, actions.FOLD)


async def audited(harness):
    async with harness.floor.connect("auditor", harness.floor.token(ROLE_AUDITOR)) as connection:
        await Auditor(connection).caught_up()


async def unfold(page, title):
    fold = page.locator("details").filter(has=page.locator(f"summary:text-is({title!r})"))
    await fold.locator("summary").click()
    return fold
