"""A player's hands as Open Hand History, read back as a tracker reads them."""

# ruff: noqa: F811
import asyncio
import json
import re
from collections import Counter
from decimal import Decimal

import pytest

from croupier.cards.card import format_cards
from croupier.client.own_hands import OwnHands
from croupier.client.players import Players
from croupier.games.table.state import Table
from croupier.journal import Chain
from croupier.v1.access_pb2 import ROLE_PLAYER
from croupier.v1.events_pb2 import TableEvent
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_auditor.checks.observer import TableEntry
from croupier_auditor.own_hands.holdem import HandContext, write_hand
from croupier_auditor.queries.hand_replay import recall
from croupier_console.web.cookies import Cookie
from tests.auditor.archiving import StoredJournal
from tests.auditor.journal_builder import GRAND_PRIX, HOLDEM
from tests.auditor.test_past_hands import show
from tests.auditor.test_tournaments import event  # noqa: F401
from tests.console.harness import Person
from tests.games.physical.driver import KEYED, SHOE
from tests.games.physical.test_rulings import FLOP, before_the_flop
from tests.games.random_play import RandomPlay, any_holdem
from tests.support.commands import croupier
from tests.support.waiting import eventually

HERO = f"{HOLDEM}-0"
DEAD = "Post Ante", "Post Dead"


def parse(text):
    assert text.endswith("\n\n") or not text
    return [json.loads(part, parse_float=Decimal)["ohh"] for part in text.split("\n\n")[:-1]]


def actions_of(hand):
    return [action for street in hand["rounds"] for action in street["actions"]]


def nets_of(hand):
    """By seat, in cents, from the actions and the pots alone. The pots must hold what was paid."""
    paid, live = Counter(), Counter()
    for action in actions_of(hand):
        paid[action["player_id"]] += action["amount"]
        live[action["player_id"]] += 0 if action["action"] in DEAD else action["amount"]
    (bettor, most), (_, next_most) = live.most_common(2) + [(0, 0)] * (len(live) < 2)
    paid[bettor] -= most - next_most
    assert sum(paid.values()) == sum(pot["amount"] for pot in hand["pots"])
    nets = {player["id"]: -paid[player["id"]] for player in hand["players"]}
    for pot in hand["pots"]:
        won = sum(win["win_amount"] for win in pot["player_wins"])
        assert pot["amount"] == won + pot["rake"] + pot["jackpot"]
        for win in pot["player_wins"]:
            nets[win["player_id"]] += win["win_amount"]
    return {seat: 100 * net for seat, net in nets.items()}


def hands_of(driver):
    """Each hand with a showdown: the table just before it, its entries and its secret."""
    chain, entries = Chain("tables-0"), []
    for fact, _ in driver.history:
        entry = chain.add("", 0, b"", stream="test", version=fact.event.version)
        entries.append(TableEntry(entry, fact, fact.event.WhichOneof("fact")))
    for end, (fact, deck) in enumerate(driver.history):
        if entries[end].name == "hand_started":
            start = end
        elif fact.event.HasField("showdown"):
            table = Table.new("test", driver.events[0].table_opened.settings)
            for earlier in entries[:start]:
                table.evolve(earlier.fact)
            yield table, entries[start : end + 1], deck.secret


@pytest.mark.parametrize("seeds", [14, pytest.param(30, marks=pytest.mark.long)])
def test_random_hands_add_up_and_have_only_the_cards_that_were_seen(seeds):
    met = Counter()
    for seed in range(seeds):
        driver = RandomPlay(any_holdem, seed)
        # Sitting out often makes players owe blinds.
        driver.weights[driver.sit_out] = 4 + 8 * (seed % 2)
        for _ in range(700):
            driver.step()
        for table, entries, secret in hands_of(driver):
            starters = entries[0].fact.event.hand_started.holdem.players
            seats = {each.sitting: each.seat for each in starters}
            hero = driver.random.choice(list(seats))
            recalled = recall(table, entries, secret, table.sittings[hero].player_id)
            names = {sitting: f"n{sitting}" for sitting in seats}
            [hand] = parse(text := write_hand(recalled, HandContext(1, "EUR", names)))

            showdown = entries[-1].fact.event.showdown
            assert nets_of(hand) == {seats[r.sitting]: r.net_cents for r in showdown.results}
            [dealt] = [each for each in actions_of(hand) if each["action"] == "Dealt Cards"]
            assert dealt["player_id"] == hand["hero_player_id"] == seats[hero]
            public = format_cards(showdown.board + b"".join(r.cards for r in showdown.results))
            written = set(re.findall(r'"([2-9TJQKA][cdhs])"', text))
            assert written == {*re.findall("..", public), *dealt["cards"]}
            numbers = [each["action_number"] for each in actions_of(hand)]
            assert numbers == list(range(1, len(numbers) + 1))
            met.update(each["action"] for each in actions_of(hand))
            met.update(
                [hand["bet_limit"]["bet_type"], *(each["street"] for each in hand["rounds"])]
            )
            met["side pot"] += len(hand["pots"]) > 1
    assert set(+met) == {
        *("Post Ante", "Post SB", "Post BB", "Straddle", "Post Dead", "Post Extra Blind"),
        *("Dealt Cards", "Fold", "Check", "Call", "Bet", "Raise", "Shows Cards", "Mucks Cards"),
        *("NL", "PL", "FL", "Preflop", "Flop", "Turn", "River", "Showdown", "side pot"),
    }


@pytest.mark.parametrize(("cards", "own"), [(SHOE, ["Qs", "Qh"]), (KEYED, None)])
def test_a_physical_hand_has_its_board_as_corrected(cards, own):
    driver = before_the_flop(cards)
    driver.report("4c 2c 7d 9h" if cards == SHOE else "2c 7d 9h")
    driver.put_right(FLOP + 1, "7s")
    driver.play("2 bet 2, 3 fold, 1 fold")
    driver.deal_from(())
    [(table, entries, secret)] = hands_of(driver)
    recalled = recall(table, entries, secret, table.sittings[driver.ids[1]].player_id)
    [hand] = parse(write_hand(recalled, HandContext(1, "EUR", dict.fromkeys(table.sittings, ""))))
    assert [street["cards"] for street in hand["rounds"]] == [[], ["2c", "7s", "9h"]]
    assert [each.get("cards") for each in actions_of(hand) if "Cards" in each["action"]] == [own]
    assert nets_of(hand) == {1: -2, 2: 4, 3: -2}
    assert hand["_cards"] == ("shoe" if cards == SHOE else "keyed")


async def downloaded(services, token, **span):
    hands = OwnHands(services.connect("auditor", token)).download(**span)
    return "".join([text async for text in hands])


async def test_a_player_downloads_their_cash_hands_in_every_way(builder, services, tmp_path):
    stored, table = StoredJournal(builder, services.database), builder.open(HOLDEM).play(3)
    builder.close()
    cut, renamed_ms = builder.checkpoints.last(), builder.now_ms + 1
    builder.now_ms += 1
    builder.post(LedgerEvent(player_id=f"{HOLDEM}-1", nickname_set={"id": f"{HOLDEM}-1"}))
    builder.open(GRAND_PRIX).play(1)
    builder.open(HOLDEM, "elsewhere").play(1)
    table.begin()
    table.void()
    table.play(2)
    shower = next(iter(table.table.finished.unshown))
    show(table, shower, table.deck.secret)
    events = [TableEvent.FromString(entry.body) for entry in table.entries]
    builder.close().store(services.database)
    for number, nickname in (0, 'Zoë "Z"'), (1, "Later"):
        services.database.run(
            "INSERT INTO croupier.people (id, name, secret_hash, birth_date, document, nickname)"
            " VALUES (%s, 'Real Name', '', '', '', %s)",
            (f"{HOLDEM}-{number}", nickname),
        )
    await asyncio.to_thread(stored.archive, cut)
    await services.start("auditor", currency="CAD")
    token = services.token(ROLE_PLAYER, HERO)
    await eventually(lambda: _count(services, token, 5))

    hands = parse(text := await downloaded(services, token))
    assert HERO not in text and "Real Name" not in text
    assert {(hand["table_name"], hand["currency"]) for hand in hands} == {(HOLDEM, "CAD")}
    assert len({hand["game_number"] for hand in hands}) == 5
    first, second, third = (sitting.id for sitting in table.table.seated)
    names = [[player["name"] for player in hand["players"]] for hand in hands]
    assert names[2] == ['Zoë "Z"', f"Player {second} at {HOLDEM}", f"Player {third} at {HOLDEM}"]
    assert names[4] == ['Zoë "Z"', "Later", f"Player {third} at {HOLDEM}"]
    seat = table.table.sittings[first].seat
    nets = [r.net_cents for each in events for r in each.showdown.results if r.sitting == first]
    assert [nets_of(hand)[seat] for hand in hands] == nets
    shown = {a["player_id"]: a for a in actions_of(hands[4]) if a["action"] == "Shows Cards"}
    cards = shown[table.table.sittings[shower].seat]["cards"]
    assert "".join(cards) == format_cards(events[-1].hand_shown.cards)
    assert parse(await downloaded(services, token, from_ms=renamed_ms)) == hands[3:]
    assert await downloaded(services, services.token(ROLE_PLAYER, f"{GRAND_PRIX}-0")) == ""

    options = "--token", token, "--auditor", services.addresses["auditor"]
    file = tmp_path / "hands.ohh"
    said = await asyncio.to_thread(croupier, "hands", "--out", file, *options)
    assert "Wrote 5 hands" in said.stderr and file.read_text() == text

    console = await services.start("console")
    async with Person(f"http://{console.settings.http}/") as player:
        player.carry(services.keys, token, Cookie.PLAYER)
        day, _, every = re.findall(
            r'href="([^"]*\.ohh[^"]*)"', await player.read("/terminal/hands")
        )
        saved = await player.get(every)
        assert saved.text == text and saved.headers["content-disposition"].endswith('.ohh"')
        assert "no Hold" in (await player.get(day)).text


async def _count(services, token, hands):
    return len(parse(await downloaded(services, token))) == hands


async def test_a_tournaments_hands_are_in_chips_with_its_terms_and_bounties(event):
    harness, services = event.harness, event.harness.services
    await harness.start("auditor")
    await event.create(bounty_cents=2_50, once=True)
    players = await event.enter(*"ab")
    await Players(services.connect("wallet", players[0].token)).set_nickname("Ann")
    players += await event.enter("c")
    await eventually(event.shove)

    async def all_hands():
        texts = [await downloaded(services, player.token) for player in players]
        hands = {hand["game_number"]: hand for text in texts for hand in parse(text)}
        bounties = [won for hand in hands.values() for won in hand["tournament_bounties"]]
        return sum(won["bounty_won"] for won in bounties) == 5 and hands

    hands = sorted((await eventually(all_hands)).items(), key=lambda each: int(each[0]))
    first = hands[0][1]
    assert {each["name"]: each["starting_stack"] for each in first["players"]} == dict.fromkeys(
        ("Ann", "b", "c"), 1_000
    )
    due = {"tournament_number": "cup-1", "buyin_amount": 10, "fee_amount": 1, "type": "STT"}
    due |= {"bounty_fee_amount": 2.5, "initial_stack": 1_000, "flags": ["SNG", "Bounty"]}
    assert first["tournament"] and due.items() <= first["tournament_info"].items()
    assert first["tournament_info"]["start_date_utc"] > "2020"
    for _, hand in hands:
        nets, stacks = nets_of(hand), {p["id"]: 100 * p["starting_stack"] for p in hand["players"]}
        out = {seat for seat, net in nets.items() if net == -stacks[seat]}
        assert {won["defeated_player_id"] for won in hand["tournament_bounties"]} == out
        assert all(
            nets[won["player_id"]] > -stacks[won["player_id"]]
            for won in hand["tournament_bounties"]
        )
