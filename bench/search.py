"""How long the cage takes to find a player among many accounts, through the SDK."""

from collections.abc import Awaitable, Callable, Iterator
from datetime import date, timedelta
from functools import partial
from itertools import accumulate, product
from random import Random

from bench.results import Results, Sheet
from bench.rounds import InvalidRun, RunLength, median_ms, on_loop, seconds_for
from bench.temp_floor import TempFloor, new_floor
from croupier.client.cage import Cage
from croupier.client.players import Players
from croupier.journal import Journal
from croupier.v1.access_pb2 import ROLE_CASHIER
from croupier_ops.local.data_folder import DataFolder
from croupier_wallet.identity.people import People

_SYLLABLES = [start + end for start in "bdfghjklmnprstvw" for end in ("a", "en", "i", "or", "us")]
_GIVEN_NAMES, _SURNAMES = 2_000, 100_000
_SOUGHT, _BORN, _DOCUMENT = "Mary-Jane van der Müller", date(1980, 2, 3), "X1234567"
_CALLS_A_ROUND = 7

_COPY = "COPY croupier.people (id, card_number, name, birth_date, document, secret_hash) FROM STDIN"


def search(length: RunLength) -> Results:
    accounts = length.size(500_000, 500)
    with new_floor() as temp_floor:
        commonest = _add_people(temp_floor, accounts)
        indexing_s = seconds_for(lambda: on_loop(_index(temp_floor.floor)))
        temp_floor.database.execute("VACUUM ANALYZE croupier.people")
        rows = on_loop(_time_calls(temp_floor.floor, commonest, length.repeats * _CALLS_A_ROUND))
    rows.append(["working out every account's search keys, once", 1_000 * indexing_s])
    yield Sheet(f"Search among {accounts:,} accounts", ["", "ms"], rows)


def _add_people(temp_floor: TempFloor, accounts: int) -> str:
    """Copies made-up people in, since opening accounts would hash a PIN for each.

    Gives the commonest surname.
    """
    random = Random(1)
    given, surnames = _names(random, 2, _GIVEN_NAMES), _names(random, 3, _SURNAMES)
    with temp_floor.database.cursor().copy(_COPY) as copy:
        for number in range(accounts):
            born = date(1940, 1, 1) + timedelta(days=random.randrange(65 * 365))
            name = " ".join([*(next(given) for _ in range(random.randint(1, 2))), next(surnames)])
            copy.write_row((f"p-{number:016x}", 10**11 + number, name, born, f"D{number}", ""))
    commonest = (
        "SELECT mode() WITHIN GROUP (ORDER BY split_part(name, ' ', -1)) FROM croupier.people"
    )
    return str(temp_floor.database.execute(commonest).fetchall()[0][0])


def _names(random: Random, syllables: int, count: int) -> Iterator[str]:
    """A few are common, as real ones are: about one person in a hundred has the first surname."""
    possible = ["".join(each).title() for each in product(_SYLLABLES, repeat=syllables)]
    names = random.sample(possible, count)
    weights = list(accumulate(1 / (rank + 10) for rank in range(count)))
    while True:
        yield from random.choices(names, cum_weights=weights, k=1_000)


async def _index(floor: DataFolder) -> None:
    async with Journal.connect(floor.postgres.dsn("wallet")) as journal:
        await People(journal).fill_search_keys()


async def _time_calls(floor: DataFolder, commonest: str, calls: int) -> list[list[str | float]]:
    async with floor.connect("wallet", floor.token(ROLE_CASHIER)) as connection:
        cage, players = Cage(connection), Players(connection)
        sought = await cage.open_account(_SOUGHT, _BORN, "2468", _DOCUMENT)
        finding = {
            "a swiped card": f";{sought.card_number}?",
            "a document": _DOCUMENT,
            "a birth date": _BORN.isoformat(),
            "a whole name": _SOUGHT,
            "a name spelt another way": "maryjane vandermueller",
        }
        for query in finding.values():
            if sought not in (await cage.find_players(query)).players:
                raise InvalidRun(f"{query!r} did not find {_SOUGHT}")
        queries = finding | {"the commonest surname": commonest, "one letter": commonest[0]}
        work: dict[str, Callable[[], Awaitable[object]]] = {
            **{name: partial(cage.find_players, query) for name, query in queries.items()},
            "near matches for a new account": partial(players.near_matches, commonest, _BORN),
            "the list's first page": players.list_page,
        }
        return [[name, await median_ms(call, calls)] for name, call in work.items()]
