"""Two dealers that share the eight table logs."""

from croupier.journal import table_log
from tests.support.waiting import eventually

_HOLDERS = "SELECT log, address FROM croupier.logs JOIN croupier.leases USING (writer)"


async def a_table_id_for_each(services, second_address):
    """Waits until each dealer holds four logs. The first id is the first dealer's."""

    def ids_of_each():
        holders = dict(services.database.run(_HOLDERS))
        by_dealer = [
            [f"t{n}" for n in range(40) if holders.get(table_log(f"t{n}")) == each]
            for each in (services.addresses["dealer"], second_address)
        ]
        is_even = all(len(set(map(table_log, each))) == 4 for each in by_dealer)
        return is_even and [each[0] for each in by_dealer]

    return await eventually(ids_of_each)
