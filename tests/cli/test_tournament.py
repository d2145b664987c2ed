import os
import pty
import re
import secrets
import signal
import subprocess
from contextlib import contextmanager

import pytest

from croupier.money import parse_money
from croupier.v1.access_pb2 import ROLE_SUPERVISOR
from croupier_ops.local.services import CROUPIER
from tests.support.commands import croupier, croupier_json
from tests.support.partial_floors import PLAY, floor_with

EVENT = 'name = "Cup"\nbuy_in = 10\nfee = 1\nonce = true\nbetween_hands = "1 ms"\n'

floor = floor_with(*PLAY)


@pytest.fixture
def create(floor, tournament, tmp_path):
    created = []

    def create(*changes):
        path = tmp_path / f"cup{secrets.token_hex(3)}.toml"
        path.write_text(EVENT)
        made = croupier_json("tournament", "create", path, *changes, data=floor.path)
        created.append(made["tournament"])
        return created[-1]

    yield create
    # Other tests share the floor, and absent players would be dealt hands without a pause.
    for own_id in created:
        if re.search(rf"{own_id} .* left", tournament("list")):
            approver = floor.issuer.issue("staff:second", ROLE_SUPERVISOR, 600_000)
            options = ("--roll-back", "--reason=The test is over", f"--approver-token={approver}")
            tournament("cancel", own_id, *options)


@pytest.fixture
def tournament(floor):
    def run(*arguments, **options):
        done = croupier("tournament", *arguments, data=floor.path, **options)
        return done.stdout + done.stderr

    return run


@contextmanager
def keyboard_at(floor, *arguments):
    """`croupier play` in a terminal. Gives `wait_for(pattern, typed)`, which then types a line."""
    keyboard, terminal = pty.openpty()
    command, said = [*CROUPIER, "play", *arguments, "--data", floor.path], ""

    def wait_for(pattern, typed=None):
        nonlocal said
        while not (found := re.search(pattern, said)):
            said += os.read(keyboard, 65_536).decode(errors="replace")
        said = said[found.end() :]
        if typed is not None:
            os.write(keyboard, f"{typed}\n".encode())
        return found

    environment = os.environ | {"TERM": "xterm", "NO_COLOR": "1", "COLUMNS": "120"}
    with subprocess.Popen(command, stdin=terminal, stdout=terminal, env=environment) as play:
        os.close(terminal)
        try:
            yield wait_for, play
        finally:
            play.kill()
            os.close(keyboard)


def test_icm_takes_stacks_in_any_order_and_prizes_as_money():
    options = ("--stacks", "2000,5000,3000", "--prizes", "500,300,200")
    deal = croupier_json("tournament", "icm", *options)
    assert (deal["icm"], deal["by_chips"]) == ([288.57, 383.93, 327.5], [280, 400, 320])
    assert deal["icm_cents"] == [288_57, 383_93, 327_50]
    said = croupier("tournament", "icm", "--stacks", "3,000/1k", "--prizes", "20 80.50 5").stdout
    assert re.search(r"3,000 +65.38 .*\n *1,000 +35.12", said) and "first 2 prizes" in said


@pytest.mark.parametrize(
    ("stacks", "prizes", "said"),
    [
        ("5,000,3,000", "5", "Commas part the items of --stacks"),
        ("5000,0", "5", "a stack of 0"),
        (",".join("1" * 13), "5", "2 to 12 stacks, not 13"),
        ("50,30", "50%,50%", "--prizes: '50%' is not an amount"),
    ],
)
def test_icm_names_a_mistake(stacks, prizes, said):
    done = croupier("tournament", "icm", "--stacks", stacks, "--prizes", prizes, status=2)
    assert said in done.stderr


def test_bots_play_a_freezeout_whose_prizes_add_up_to_its_pool(floor, tournament):
    run = croupier_json("bots", "--game=tournament", "--players=20", "--think=0", data=floor.path)
    assert (run["ended"], run["players"]) == (True, 20) and run["actions"]
    results = croupier_json("tournament", "results", run["tournament"], data=floor.path)
    places = results["places"]
    assert sum(each["prize_cents"] for each in places) == results["pool_cents"] == 200_00
    assert len({each["player_id"] for each in places}) == 20
    assert (places[0]["place"], places[0]["prize_cents"]) == (1, 100_00)
    assert re.search(r"\n1 .* 100.00\n", tournament("results", run["tournament"]))
    assert re.search(rf"{run['tournament']} .* finished", tournament("list"))
    assert "no such tournament" in tournament("results", "nothing-1", status=2)


def test_the_pit_and_players_run_an_event_by_command(floor, create, tournament):
    own_id = create("max_entries=3", "rebuy_level=1", "time_to_act=1h")
    assert "has cost 11.00" in tournament("register", own_id, "--name=ann")
    assert "ALREADY_ENTERED" in tournament("register", own_id, "--name=ann", status=2)
    tournament("unregister", own_id, "--name=ann")
    for name in ("bob", "cy", "di"):
        tournament("register", own_id.upper(), f"--name={name}")
    assert "has cost 21.00" in tournament("rebuy", own_id, "--name=bob")
    assert "NO_ADD_ON" in tournament("add-on", own_id, "--name=bob", status=2)
    tournament("pause", own_id)
    assert "paused; 3 of 3 left" in tournament("show", own_id)
    tournament("resume", own_id)
    tournament("disqualify", own_id, "demo-di", "--reason=Collusion")
    approver = floor.issuer.issue("staff:second", ROLE_SUPERVISOR, 600_000)
    cancel = ("cancel", own_id, "--reason=Fire", f"--approver-token={approver}")
    assert "Give one of --roll-back" in tournament(*cancel, status=2)
    tournament(*cancel, "--roll-back")
    assert "Everything was refunded" in tournament("results", own_id)


def test_a_piped_player_is_given_opponents_and_told_their_place_in_chips_and_money(floor, create):
    own_id = create("max_entries=5", "seats=3")
    typed = "help\nbet 1.50\nstandings\n" + "all-in\ncall\n" * 200
    said = croupier("play", own_id, "--name", own_id, data=floor.path, input=typed).stdout
    assert "You finish" in said and "cash" not in said
    assert not re.search(
        r"(posts?|calls?|raises? to|wins?|loses?|Pot) [\d,]+\.\d\d(?!\.\nYour)", said
    )
    prize = re.search(r"of 5(?:, and win ([\d.]+))?\.\nYour balance is ([\d,.]+)\.", said)
    assert parse_money(prize[2]) == 10_000_00 - 11_00 + parse_money(prize[1] or "0")
    assert "You finish" in croupier("play", own_id, "--name", own_id, data=floor.path).stdout


def test_a_person_leaves_comes_back_and_agrees_a_deal(floor, create, tournament):
    own_id = create("max_entries=2", "payouts=70/30", "time_to_act=1s", "between_hands=1s")
    tournament("register", own_id, "--name=rival")
    with keyboard_at(floor, own_id, "--name=hero") as (wait_for, play):
        wait_for(r"An entry costs 11.00[\s\S]*Enter\?", "")
        wait_for(r"You have seat[\s\S]*Level 1, 50/100")
        play.send_signal(signal.SIGINT)
        wait_for("You are still in")
    with keyboard_at(floor, own_id.removesuffix("-1"), "--name=hero") as (wait_for, _):
        wait_for("You come back in", "deal 12/9")
        wait_for("20.00 among 2", "deal 12/8")
        share = wait_for(r"\(you\) +[\d,]+ +(\d+\.00)[\s\S]*`agree` or `no`", "agree")[1]
        wait_for("You have agreed")
        offer = re.search(r"--agree (\d+)", tournament("deal", own_id, "--name=rival"))[1]
        tournament("deal", own_id, "--name=rival", "--agree", offer)
        wait_for(f"You finish .* of 2, and win {share}")


def test_leaving_keeps_an_entry_only_in_a_scheduled_event(floor, create):
    own_id = create("starts=tomorrow 8 pm", "once=no")
    play = ("play", own_id, "--name", own_id)
    assert "You stay registered" in croupier(*play, data=floor.path, input="leave\n").stdout
    said = croupier(*play, data=floor.path, input="unregister\n").stdout
    assert "your entry is refunded.\nYour balance is 10,000.00" in said


def test_the_demo_floor_has_a_sit_and_go_that_starts_for_one_person(floor):
    said = croupier("play", "sit-and-go", data=floor.path, input="call\n").stdout
    assert re.search(r"You have seat \d at sit-and-go-1_1[\s\S]*You (call|check)", said)
