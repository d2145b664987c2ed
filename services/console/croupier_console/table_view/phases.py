"""What a table is doing, in a word."""

from croupier.v1 import table_pb2 as pb

_HALTS = {pb.TABLE_STATUS_PAUSED: "paused", pb.TABLE_STATUS_CLOSED: "closed"}
_STREETS = {0: "preflop", 3: "flop", 4: "turn", 5: "river"}


def phase_of(view: pb.TableView) -> str:
    """A key of the texts' `phases`."""
    if view.frozen:
        return "frozen"
    if view.status in _HALTS:
        return _HALTS[view.status]
    if view.HasField("holdem"):
        return _STREETS[len(view.board)]
    if not view.HasField("grand_prix"):
        return "between_hands" if view.sittings else "empty"
    if not view.grand_prix.bets_closed:
        return "betting"
    return "second_bet" if view.board else "first_bet"
