"""The supervisors' orders that stand at a table, and the status that follows from them.

An order is given to one table or to the whole floor. A resume ends a pause first, and a drain or a
close only when there is no pause. A resume of the floor undoes only what floor orders did. So a
table that was draining before the floor was paused goes on draining afterwards.

A drain waits behind a pause. A close ends any pause, since the hand in play has to finish.
"""

from typing import NamedTuple

from croupier.v1.table_pb2 import (
    TABLE_STATUS_CLOSING,
    TABLE_STATUS_DRAINING,
    TABLE_STATUS_OPEN,
    TABLE_STATUS_PAUSED,
    TableStatus,
)


class Orders(NamedTuple):
    # Each is OPEN, DRAINING or CLOSING. A later one of these has a higher number, and prevails.
    own: TableStatus.ValueType = TABLE_STATUS_OPEN
    floor: TableStatus.ValueType = TABLE_STATUS_OPEN
    own_pause: bool = False
    floor_pause: bool = False

    @property
    def is_paused(self) -> bool:
        return self.own_pause or self.floor_pause

    @property
    def unpaused_status(self) -> TableStatus.ValueType:
        return max(self.own, self.floor)

    @property
    def status(self) -> TableStatus.ValueType:
        return TABLE_STATUS_PAUSED if self.is_paused else self.unpaused_status

    def after(self, order: TableStatus.ValueType, *, for_floor: bool) -> "Orders":
        return self._after_floor_order(order) if for_floor else self._after_own_order(order)

    def _after_own_order(self, order: TableStatus.ValueType) -> "Orders":
        if order == TABLE_STATUS_PAUSED:
            return self._replace(own_pause=True, floor_pause=False)
        if order == TABLE_STATUS_DRAINING:
            return self._replace(own=max(self.own, order))
        if order == TABLE_STATUS_CLOSING:
            return Orders(order, self.floor)
        return Orders(self.own, self.floor) if self.is_paused else Orders()

    def _after_floor_order(self, order: TableStatus.ValueType) -> "Orders":
        if order == TABLE_STATUS_PAUSED:
            return self._replace(floor_pause=not self.own_pause)
        if order == TABLE_STATUS_OPEN:
            return (
                self._replace(floor_pause=False) if self.floor_pause else self._replace(floor=order)
            )
        floor = order if order > self.unpaused_status else self.floor
        return (
            Orders(self.own, floor) if order == TABLE_STATUS_CLOSING else self._replace(floor=floor)
        )
