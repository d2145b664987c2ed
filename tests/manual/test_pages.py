"""What the manual tells its reader to type or to open is there."""

import ast
import asyncio
import json
import re
import shlex
from pathlib import Path

import pytest
import typer
from nats import connect
from typer.testing import CliRunner

from croupier_cli.main import build_app
from tests.phh.histories import hand, many
from tests.support.waiting import eventually

ROOT = Path(__file__).parents[2]
PAGES = sorted(
    [
        *ROOT.glob("*.md"),
        *ROOT.glob("docs/*.md"),
        ROOT / "seeds/README.md",
        ROOT / "examples/README.md",
    ]
)
APP = build_app()
COMMANDS = typer.main.get_command(APP)

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def commands_in(page):
    """Those in blocks and in backquotes, each as the words after `croupier`."""
    text = page.read_text("utf-8").replace("\\\n", " ")
    blocks = "".join(re.findall(r"```(?:sh|console)\n(.*?)```", text, re.DOTALL))
    prose = re.sub(r"```.*?```", "", text, flags=re.DOTALL)
    typed = re.findall(r"(?:^|[$|] |\$\()croupier ([^#|>)\n]*)", blocks, re.MULTILINE)
    return typed + re.findall(r"`croupier\s([^`]*)`", prose)


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_every_command_and_option_exists(page):
    for typed in commands_in(page):
        command, words = COMMANDS, typed.split()
        while hasattr(command, "commands") and words and re.fullmatch("[a-z][a-z-]*", words[0]):
            assert words[0] in command.commands, typed
            command = command.commands[words.pop(0)]
        options = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
        assert set(re.findall(r"(?<![\w-])--[a-z-]+", typed)) <= {*options, "--help"}, typed


@each_page
def test_every_link_leads_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_in(target), f"{path}#{anchor}"


def test_the_index_lists_every_page():
    index = ROOT / "docs/README.md"
    listed = set(re.findall(r"\]\(([\w-]+\.md)\)", index.read_text("utf-8")))
    assert listed == {page.name for page in ROOT.glob("docs/*.md") if page != index}


@pytest.mark.parametrize(("page", "command"), [("ranking", "rank"), ("grand-prix", "odds")])
def test_the_commands_that_need_no_floor_run(page, command, monkeypatch):
    monkeypatch.chdir(ROOT)
    text = (ROOT / f"docs/{page}.md").read_text("utf-8")
    lines = re.findall(rf"^croupier ({command} .*)", text, re.MULTILINE)
    assert lines
    for line in lines:
        done = CliRunner().invoke(APP, shlex.split(line, comments=True), catch_exceptions=False)
        assert (done.exit_code, bool(done.stdout)) == (0, True), line


def test_a_replayed_hand_is_printed_as_its_page_shows(tmp_path):
    text = (ROOT / "docs/phh.md").read_text("utf-8")
    shown = json.loads(re.search(r"```json\n(.*?)```", text, re.DOTALL)[1])
    (tmp_path / "hands.phhs").write_text(many(hand(), hand()))
    done = CliRunner().invoke(APP, ["phh", "replay", str(tmp_path / "hands.phhs"), "--json"])
    assert json.loads(done.stdout.splitlines()[1]) == shown


async def test_the_listener_on_the_events_page_hears_a_showdown(nats, capsys):
    text = (ROOT / "docs/events.md").read_text("utf-8")
    [source] = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    code = compile(source, "events.md", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    listener = asyncio.create_task(eval(code, {"url": nats.url("live")}))
    async with await connect(nats.url()) as dealer:

        async def heard():
            await dealer.publish("croupier.table.t.showdown", headers={"Nats-Msg-Id": "tables-0:7"})
            return "t 7\n" in capsys.readouterr().out

        await eventually(heard)
    listener.cancel()
    await asyncio.wait([listener])
