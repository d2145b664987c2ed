"""Days of several cashiers, against a model that knows only the notes that really changed hands."""

import random
from collections import Counter
from typing import NamedTuple

import pytest

from croupier.durations import HOUR_MS
from croupier.v1.ledger_pb2 import LIMIT_KIND_DEPOSIT, LIMIT_PERIOD_MONTH
from tests.wallet.windows import hire, office, seen_by_the_office

ACTS_A_SHIFT = 16


class Slip(NamedTuple):
    number: int
    drawer: int
    # The cash that really moved, and whose it was.
    cents: int
    player_id: str


class Cage:
    def __init__(self, harness, chance, windows, players):
        self.harness, self.chance, self.windows, self.players = harness, chance, windows, players
        self.second = harness.approver
        # By drawer: the notes in it or counted out of it, and those that went missing.
        self.notes, self.missing = Counter(), Counter()
        self.vault_notes = 0
        # By player: the notes that they handed in, and those less what they were handed.
        self.handed_in, self.owed = Counter(), Counter()
        self.slips, self.done = [], Counter()

    def amount(self):
        return self.chance.randrange(1, 4_000_00)

    async def cash(self, window, player_id, cents):
        move = window.cage.deposit if cents > 0 else window.cage.pay_out
        return await move(player_id, abs(cents))

    async def handle(self, window, player_id, cents):
        self.notes[await window.number()] += cents
        self.handed_in[player_id] += max(cents, 0)
        self.owed[player_id] += cents

    async def serve(self, window):
        player_id, cents = self.chance.choice(self.players), self.chance.choice([1, -1])
        await self.cash(window, player_id, cents := cents * self.amount())
        await self.handle(window, player_id, cents)

    async def slip(self, window):
        player_id, other_id = self.chance.sample(self.players, 2)
        cents = self.chance.choice([1, -1]) * self.amount()
        typed_id, typed_cents, cents = self.chance.choice(
            [
                (player_id, cents * 10, cents),
                (player_id, cents, cents * 10),
                (player_id, -cents, cents),
                (other_id, cents, cents),
                (player_id, cents, 0),
            ]
        )
        receipt = await self.cash(window, typed_id, typed_cents)
        await self.handle(window, player_id, cents)
        self.slips.append(Slip(receipt.number, await window.number(), cents, player_id))

    async def reverse(self, window):
        if self.slips:
            slip = self.slips.pop(self.chance.randrange(len(self.slips)))
            right = {"right_cents": slip.cents, "right_player_id": slip.player_id}
            done = await window.reversals.reverse(
                slip.number, "A slip", self.second, **(right if slip.cents else {})
            )
            self.done["after a close" if done.corrected_drawer else "in the shift"] += 1

    async def fill_or_drop(self, window):
        cents = self.amount()
        if not await window.number():
            await window.drawers.open(cents)
        elif self.chance.random() < 0.5:
            await window.drawers.fill(cents, self.second)
        else:
            await window.drawers.drop(cents, self.second)
            cents = -cents
        self.notes[await window.number()] += cents
        self.vault_notes -= cents

    async def lose_a_note(self, window):
        if number := await window.number():
            self.notes[number] -= 20_00
            self.missing[number] += 20_00

    async def close(self, window, heir=None):
        if not (number := await window.number()):
            return
        # Notes that a drawer lacked were really fetched from the vault.
        if (lack_cents := -self.notes[number]) > 0:
            await window.drawers.fill(lack_cents, self.second)
            self.notes[number], self.vault_notes = 0, self.vault_notes - lack_cents
        hand_to = heir.username if heir and not await heir.number() else ""
        closed = await window.drawers.close(
            self.notes[number], "The shift's end", self.second, hand_to=hand_to
        )
        if hand_to:
            self.notes[closed.handed_to] = self.notes[number]
            self.done["handover"] += 1
        else:
            self.vault_notes += self.notes[number]

    async def check(self, number):
        """Unless a slip still stands in it, a drawer should hold its notes and those it lost."""
        if number and all(slip.drawer != number for slip in self.slips):
            drawer = await seen_by_the_office(self.harness, number)
            assert drawer.expected_cents == self.notes[number] + self.missing[number]
            assert drawer.variance_cents == (0 if drawer.open else -self.missing[number])


@pytest.mark.parametrize(
    ("seed", "shifts"),
    [(0, 4), *(pytest.param(seed, 9, marks=pytest.mark.long) for seed in range(3))],
)
async def test_the_drawers_always_equal_the_notes_that_were_handled(harness, seed, shifts):
    chance, vault = random.Random(seed), office(harness).drawers
    windows = [await hire(harness, name) for name in ("ann", "bo", "cy")]
    cage = Cage(harness, chance, windows, [await harness.player() for _ in range(3)])
    cage.vault_notes = 10**9
    await vault.transfer_with_bank(cage.vault_notes, "Opening cash", cage.second)
    for player_id in cage.players:
        await harness.wallet.set_limit(LIMIT_KIND_DEPOSIT, LIMIT_PERIOD_MONTH, 10**11, player_id)
        await harness.cage.adjust(player_id, 10**9, "So that no payout fails", cage.second)
    acts = [*[cage.serve, cage.slip] * 3, *[cage.reverse, cage.fill_or_drop] * 2, cage.lose_a_note]

    for _ in range(shifts):
        for _ in range(ACTS_A_SHIFT):
            await chance.choice(acts)(window := chance.choice(windows))
            await cage.check(await window.number())
        first, heir = chance.sample(windows, 2)
        await cage.close(heir)
        await cage.close(first, heir)
        # A count with no reason stands only if it is exactly what the ledger expects.
        await vault.count_vault(cage.vault_notes, "", cage.second)
        harness.ahead_ms += 8 * HOUR_MS
    while cage.slips:
        await cage.reverse(windows[0])

    for number in cage.notes:
        await cage.check(number)
    for player_id in cage.players:
        assert (await harness.money(player_id))[0] == 10**9 + cage.owed[player_id]
        [limit] = (await harness.wallet.limits(player_id)).limits
        assert limit.used == cage.handed_in[player_id]
    assert (await harness.wallet.books()).accounts["cage:cash"] == -cage.owed.total()
    assert cage.done.keys() == {"handover", "in the shift", "after a close"}
    assert await harness.ledger_findings() == []
