"""On a real floor, no hidden card, deck or draw secret, player id or credential gets out."""

import asyncio
import copy
import json
import shutil
from base64 import b64encode
from collections import Counter
from math import inf

import pytest

from croupier.cards.card import format_cards, pretty_cards
from croupier.cards.ranking import rank
from croupier.services import SERVICES
from croupier.v1.events_pb2 import TableEvent
from croupier.v1.refusal_pb2 import Refusal
from croupier_ops.local.data_folder import DataFolder
from croupier_ops.local.supervisor import running
from tests.secrecy.leaks import Needles, cards_in_text, leaks_in_message
from tests.secrecy.recorded_run import (
    CUP_HANDS,
    CUP_TABLE,
    HOLDEM,
    HOLDEM_HANDS,
    PRIX,
    PRIX_HANDS,
    SHOE_HANDS,
    SHOE_TABLES,
    Sent,
    record_run,
)
from tests.secrecy.truth import Truth
from tests.tracing.collector import HttpCollector


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    floor = DataFolder.create(tmp_path_factory.mktemp("floor"))
    with pytest.MonkeyPatch.context() as patch, HttpCollector() as collector:
        patch.setenv("CROUPIER_LOG_LEVEL", "debug")
        patch.setenv("CROUPIER_SLOW_MS", "1")
        with collector.tracing(), running(floor):
            recording = asyncio.run(record_run(floor))
    recording.kept["spans"] = b"".join(collector.bodies)
    recording.kept["log of spans"] = repr([span.shown for span in collector.spans]).encode()
    recording.truth = Truth(recording.journal, floor.keys, recording.decks)
    recording.needles = Needles(recording.truth, recording.credentials)
    shutil.rmtree(floor.path)
    return recording


def leaks(recording, *sent):
    return [leak for each in sent for leak in leaks_in_message(each, recording.truth)]


def test_the_run_had_every_kind_of_hidden_card_and_every_way_to_it(recording):
    fates = Counter(fate for hand in recording.truth.hands.values() for fate in hand.fates.values())
    assert fates.keys() == {"live", "folded", "mucked", "uncontested", "voided", "shown", "all-in"}
    assert len(recording.truth.hands) == HOLDEM_HANDS + PRIX_HANDS + CUP_HANDS + 2 * SHOE_HANDS
    ways = {sent.way for sent in recording.sent}
    assert ways >= {"Watch", "Play", "GetTable", "ListTables", "NATS", "journal", "index"}
    assert ways >= {"GetHand", "FindHands", "Replay", "GetPastTable", "GetReport", "ReadFeed"}
    assert ways >= {"GetTournament", "ListTournaments", "WatchTournament", "ListSitters"}
    at_the_cup = {sent.way for sent in recording.sent if sent.table_id == CUP_TABLE}
    assert at_the_cup >= {"Watch", "Play", "GetTable", "NATS", "journal", "GetHand", "Replay"}
    assert {"GetHand refused", "live reveal refused"} <= ways
    places = [f"{what} of {service}" for what in ("log", "metrics") for service in SERVICES]
    assert all(recording.kept[place] for place in (*places, "log of postgres", "log of nats"))
    assert all(name in recording.kept["spans"] for name in (b"RankPacked", b"publish", b"settle"))
    assert all(line in recording.kept["log of wallet"] for line in (b'"slow"', b'"refused"'))
    # What may be known is found, so the right bytes are being searched.
    [drawn] = recording.truth.drawn
    for secret in recording.truth.hands[PRIX, 1].secret, drawn:
        assert all(secret in recording.kept[p] for p in ("database", "NATS traffic", "NATS store"))


def test_the_run_had_a_shoes_cards_in_reports_corrections_and_refusals(recording):
    for table_id in SHOE_TABLES:
        sent = [each for each in recording.sent if each.table_id == table_id]
        assert {each.way for each in sent} >= {"ReportCard", "GetDeal", "NATS", "GetHand", "Replay"}
        assert {each.to for each in sent if each.way in ("Watch", "Play")} >= {"croupier", "shoe"}
        refused = {each.message.reason for each in sent if each.way.endswith("Card refused")}
        assert refused == {"UNKNOWN_CARD", "DEAL_MOVED_ON", "CARD_IS_SCANNED"}
        events = [each.message for each in sent if each.way == "NATS"]
        assert sum(each.card_reported.repeated for each in events) >= SHOE_HANDS
        assert sum(each.HasField("card_corrected") for each in events) >= 2 * SHOE_HANDS


def test_the_checks_catch_a_shoes_card_in_a_report_a_correction_or_a_refusal(recording):
    for table_id in SHOE_TABLES:
        hand = recording.truth.hands[table_id, 1]
        at, card = {"table_id": table_id, "version": hand.first_version + 1}, hand.deck[:1]
        for message in (
            TableEvent(**at, card_reported={"card": card}),
            TableEvent(**at, card_corrected={"old_card": card}),
            Refusal(message=pretty_cards(card)),
        ):
            assert leaks(recording, Sent("croupier", "any", table_id, message))


def test_no_message_or_row_holds_a_card_or_secret_that_its_reader_may_not_see(recording):
    assert leaks(recording, *recording.sent) == []


def test_no_deck_secret_or_credential_is_anywhere_in_any_form(recording):
    messages = b"".join({sent.message.SerializeToString() for sent in recording.sent})
    for place, raw in (recording.kept | {"messages": messages}).items():
        assert not recording.needles.found_in(raw), place
        if place.startswith(("log", "metrics")):
            assert not cards_in_text(raw), place


def test_only_staff_and_the_player_are_told_a_players_id(recording):
    def ids_in(raw):
        return {each for each in recording.player_ids if each.encode() in raw}

    for to, way, _, message in recording.sent:
        named = ids_in(message.SerializeToString())
        if to.startswith("staff:") and way == "GetTournament":
            assert named == set(recording.player_ids)
        elif not (to.startswith("staff:") or way == "journal"):
            assert named <= {to}, (to, way)
    assert not ids_in(recording.kept["NATS traffic"] + recording.kept["NATS store"])


def test_the_checks_catch_the_seed_of_the_draws(recording):
    seed, *_, next_secret = recording.truth.undrawn
    assert all(recording.needles.found_in(each.hex().encode()) for each in (seed, next_secret))


def test_the_checks_catch_an_auditors_look_at_folded_cards(recording):
    assert any(
        "GetHand.players.cards shows" in leak for leak in leaks(recording, *recording.reveals)
    )


def test_the_checks_catch_a_players_own_messages_sent_to_anyone_else(recording):
    for way in ("Watch", "Play", "GetTable", "GetHand"):
        own = (sent for sent in recording.sent if sent.way == way and sent.to.startswith("p-"))
        assert any(leaks(recording, sent._replace(to="staff:pit")) for sent in own), way


def event_at(recording, table_id, version):
    rows = (e for e in recording.journal if (e.stream, e.version) == (table_id, version))
    return TableEvent.FromString(next(rows).body)


def test_the_checks_catch_a_mucked_hand_its_rank_and_the_card_set_aside(recording):
    hands = (recording.truth.hands[HOLDEM, number] for number in range(1, HOLDEM_HANDS))
    hand = next(hand for hand in hands if "mucked" in hand.fates.values())
    cards = next(hand.cards[who] for who, fate in hand.fates.items() if fate == "mucked")
    for leak in ({"cards": cards}, {"rank": rank(hand.deck[:5])}):
        event = event_at(recording, HOLDEM, hand.last_version)
        event.showdown.results.add(**leak)
        assert leaks(recording, Sent("", "NATS", HOLDEM, event))

    round_ = recording.truth.hands[PRIX, 1]
    event = event_at(recording, PRIX, round_.last_version)
    event.showdown.board += round_.deck[3 * len(round_.cards) :][:1]
    assert leaks(recording, Sent("", "NATS", PRIX, event))


def test_the_checks_catch_a_secret_or_a_board_that_comes_early(recording):
    round_ = recording.truth.hands[PRIX, 1]
    start = event_at(recording, PRIX, round_.first_version)
    early_secret, early_board = copy.deepcopy(start), copy.deepcopy(start)
    early_secret.hand_started.commitment = round_.secret
    early_board.cards_dealt.board_cards = bytes(round_.public_from)[:1]
    for event in (early_secret, early_board):
        assert leaks(recording, Sent("", "NATS", PRIX, event))


def test_the_checks_catch_what_a_careless_log_line_would_hold(recording):
    hands = recording.truth.hands
    assert hands[PRIX, PRIX_HANDS].last_version == inf
    for hand in (hands[HOLDEM, 1], hands[PRIX, PRIX_HANDS]):
        for raw in (hand.secret, hand.deck, *recording.credentials):
            for line in (
                raw,
                raw.hex(),
                repr(raw),
                *(b64encode(b"abc"[:n] + raw) for n in range(3)),
            ):
                assert recording.needles.found_in(line.encode() if isinstance(line, str) else line)
        for text in (format_cards(hand.deck[:2]), pretty_cards(hand.deck[:1])):
            assert cards_in_text(json.dumps({"cards": text}).encode())
