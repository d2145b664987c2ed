"""The database knows its floor's keys by their ids, so a wrong key folder is refused at once."""

from croupier.journal import Connection
from croupier.runtime.errors import MissingKey
from croupier.runtime.security.key_files import KeyName
from croupier.runtime.security.keys import Keys

_MAY_RECORD = "SELECT WHERE has_table_privilege('croupier.key_ids', 'INSERT')"
_RECORD = "INSERT INTO croupier.key_ids VALUES (%s, %s, %s) ON CONFLICT DO NOTHING"


async def admit_keys(connection: Connection, keys: Keys) -> None:
    """Records the keys that are new, unless the folder is refused."""
    held = keys.ids()
    async with connection.transaction():
        recorded = await recorded_ids(connection)
        new = sorted({(*name, key_id) for name, key_id in held if name not in recorded})
        if new and (await connection.execute(_MAY_RECORD)).rowcount:
            await connection.cursor().executemany(_RECORD, new)
            # Another service may have recorded other keys first.
            recorded = await recorded_ids(connection)
        _compare(keys, held, recorded)


async def recorded_ids(connection: Connection) -> dict[KeyName, bytes]:
    found = await connection.execute("SELECT purpose, generation, id FROM croupier.key_ids")
    return {KeyName(*name): key_id for *name, key_id in await found.fetchall()}


def check_keys(keys: Keys, recorded: dict[KeyName, bytes]) -> None:
    """Raises if the folder has another floor's key, or lacks a generation that this floor has had.

    A folder may have no key of a purpose, since each service is given only its own.
    """
    _compare(keys, keys.ids(), recorded)


def _compare(keys: Keys, held: list[tuple[KeyName, bytes]], recorded: dict[KeyName, bytes]) -> None:
    for name, key_id in held:
        if recorded.get(name, key_id) != key_id:
            raise MissingKey(
                f"The keys in {keys.folder} are another floor's: {name} is {key_id.hex()},"
                f" and the database knows it as {recorded[name].hex()}"
            )
    names = {name for name, _ in held}
    newest = {name.purpose: name.generation for name in sorted(names)}
    for name in sorted(recorded.keys() - names):
        # Taking an old token key away is how its tokens are ended.
        retired = name.purpose == "token" and name.generation < newest.get("token", 0)
        if name.purpose in newest and not retired:
            raise MissingKey(
                f"The keys in {keys.folder} lack {name}, which this floor has had."
                " Is the folder an older copy?"
            )
