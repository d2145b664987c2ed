from datetime import date

import pytest

from croupier.card_numbers import plain_card_number
from croupier_wallet.identity.search_keys import queries_for
from tests.support.waiting import eventually
from tests.wallet.harness import BORN, PIN, refused

NAMES = (
    *("Mary-Jane Watson", "Anna van der Berg", "Jörg Müller", "Ann Lee", "Joann Leeson"),
    *("Ann Leeds", "Piet Vandenberg", "John Paul Smith", "王小明", "Seán O'Brien"),
    "Eva Müllerová",
)
# For each query: the exact matches, and then the near ones.
FOUND = {
    "ann lee": (["Ann Lee"], ["Ann Leeds"]),
    "Lee, Ann": (["Ann Lee"], ["Ann Leeds"]),
    "leeson": ([], ["Joann Leeson"]),
    "maryjane": ([], ["Mary-Jane Watson"]),
    "vanderberg": ([], ["Anna van der Berg"]),
    "van den berg piet": ([], ["Piet Vandenberg"]),
    "mueller": ([], ["Jörg Müller", "Eva Müllerová"]),
    "Joerg Heinz Mueller": ([], ["Jörg Müller"]),
    "john smith": ([], ["John Paul Smith"]),
    "jon smyth": ([], ["John Paul Smith"]),
    "小明": ([], ["王小明"]),
    "o brien": ([], ["Seán O'Brien"]),
    "doc-3": (["Ann Lee"], []),
    "1970-01-03": (["Jörg Müller"], []),
    "1.1.1970": (["Mary-Jane Watson"], []),
    "03/01/1970": ([], ["Jörg Müller"]),
    "1/3/1970": ([], ["Jörg Müller"]),
    "ann lee 4. 1. 1970": (["Ann Lee"], []),
    "ann 1970-01-06": ([], ["Ann Leeds"]),
    "' | !x & \\ :*": ([], []),
    "N/A": ([], []),
}


@pytest.mark.parametrize(
    "text", ["3618 1291-4980", ";361812914980?", ";361812914980=2512?\n", "%B361812914980^LEE/A?"]
)
def test_a_card_is_read_as_typed_or_swiped(text):
    assert plain_card_number(text) == "361812914980"


async def test_exact_matches_come_first_and_near_ones_after(harness):
    for at, name in enumerate(NAMES):
        await harness.cage.open_account(name, date(1970, 1, at + 1), PIN, f"DOC {at}")

    for query, expected in FOUND.items():
        found = await harness.cage.find_players(query)
        names = [each.name for each in found.players]
        assert (names[: found.exact_count], names[found.exact_count :]) == expected, query


@pytest.mark.parametrize("typed", ["31/12/1990", "12/31/1990", "31.12.1990", "1990/12/31"])
def test_a_date_with_one_reading_is_exact_in_any_order(typed):
    assert "'@1990-12-31'" in queries_for(typed).exact


async def test_a_wallet_that_starts_works_out_missing_keys_without_a_search(harness):
    await harness.account()
    unfilled = "SELECT id FROM croupier.people WHERE search_keys IS NULL"
    await harness.stop()
    harness.services.database.run("UPDATE croupier.people SET search_keys = NULL")

    await harness.start(demo=False)

    await eventually(lambda: not harness.services.database.run(unfilled))


async def test_pages_of_a_search_and_of_the_list_hold_everyone_once(harness):
    everyone = [await harness.account() for _ in range(5)]

    for page in (harness.players.list_page, lambda **it: harness.cage.find_players("play", **it)):
        pages = [await page(size=2)]
        while pages[-1].next_page_token:
            pages.append(await page(size=2, token=pages[-1].next_page_token))
        assert [player for each in pages for player in each.players] == everyone
        with refused("BAD_FIELD"):
            await page(token="x")


async def test_a_swiped_card_finds_its_account_which_shows_that_it_is_locked(harness):
    player = await harness.cage.open_account("Ann Lee", BORN, PIN)
    swiped = f";{player.card_number}?"
    added = await harness.identity.add_terminal("Door")
    terminal = harness.under((await harness.identity.enrol(added.code)).token).identity
    assert (await terminal.sign_in_player(swiped, PIN)).subject == player.player_id
    for _ in range(5):
        with refused("BAD_CREDENTIALS"):
            await terminal.sign_in_player(swiped, "0000")

    found = await harness.cage.find_players(swiped)

    assert found.exact_count == 1
    assert found.players[0].standing.locked_until_ms > harness.now_ms()
