import json
import re
import shutil
import subprocess
from hashlib import sha256
from pathlib import Path

import pytest

from croupier.cards.card import DECK, CardReason, format_cards, parse_cards
from croupier.cards.shuffle import commitment, shuffle
from croupier.refusals import Refused

DOCS = Path(__file__).parents[2] / "docs"
PAGES = "".join((DOCS / page).read_text("utf-8") for page in ("fair-deal.md", "shuffle.md"))
SECRET = bytes(range(32))


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES, re.DOTALL)


def read_vector(block):
    fields = dict(re.findall(r"^(\S.{10}) (.*(?:\n +\S+)?)", block, re.MULTILINE))
    return {name.strip(): value.removeprefix("none") for name, value in fields.items()}


VECTORS = [read_vector(block) for block in blocks("text") if block.startswith("secret")]


def inputs(vector):
    return bytes.fromhex(vector["secret"]), [bytes.fromhex(e) for e in vector["entropy"].split()]


def test_the_published_vectors_hold():
    assert len({vector["deck"] for vector in VECTORS}) == 3
    for vector in VECTORS:
        secret, entropy = inputs(vector)
        framed = b"".join(len(part).to_bytes(4, "big") + part for part in entropy)
        seed = sha256(b"croupier/shuffle/1" + secret + framed).digest()

        assert vector["seed"] == seed.hex()
        assert vector["block 0"] == sha256(seed + bytes(4)).hexdigest()
        assert vector["commitment"] == commitment(secret).hex()
        assert parse_cards(vector["deck"]) == shuffle(secret, entropy)


@pytest.mark.skipif(not shutil.which("node"), reason="Node.js is not installed")
def test_the_published_javascript_deals_the_same_decks():
    cases = [(sha256(bytes([n])).digest(), [SECRET[:16], SECRET][: n % 3]) for n in range(100)]
    script = f"""{blocks("js")[0]}
    for (const [secret, entropy] of {json.dumps(cases, default=list)}) {{
      const committed = Buffer.from(await commitment(secret)).toString("hex");
      console.log(committed, (await shuffle(secret, entropy)).join(""));
    }}"""
    printed = subprocess.check_output(["node", "--input-type=module"], input=script, text=True)
    assert printed.splitlines() == [
        f"{commitment(secret).hex()} {format_cards(shuffle(secret, entropy))}"
        for secret, entropy in cases
    ]


def test_the_published_receipt_is_fair():
    names = {"text": blocks("json")[0]}
    exec(blocks("python")[0], names)
    assert names["check"].fair


def test_a_deck_has_each_card_once_and_fewer_cards_are_its_start():
    deck = shuffle(SECRET, [b"entropy"])
    assert sorted(deck) == list(DECK)
    assert [shuffle(SECRET, [b"entropy"], n) for n in range(53)] == [deck[:n] for n in range(53)]


def test_a_shuffle_from_the_commitment_is_not_the_dealt_deck():
    assert shuffle(commitment(SECRET), count=5) != shuffle(SECRET, count=5)
    assert commitment(SECRET).hex() not in {vector["seed"] for vector in VECTORS}


def test_the_order_and_the_division_of_entropy_count():
    lists = [[], [b""], [b"ab"], [b"a", b"b"], [b"b", b"a"], [b"ab", b""], [b"a\0\0\0\1b"]]
    assert len({shuffle(SECRET, entropy) for entropy in lists}) == len(lists)


@pytest.mark.parametrize("use", [shuffle, commitment])
@pytest.mark.parametrize("length", [0, 31, 33])
def test_a_secret_of_another_length_is_refused(use, length):
    with pytest.raises(Refused) as refused:
        use(bytes(length))
    assert refused.value.reason == CardReason.BAD_SECRET


@pytest.mark.parametrize("count", [-1, 53])
def test_a_deck_deals_at_most_its_cards(count):
    with pytest.raises(Refused):
        shuffle(SECRET, count=count)
