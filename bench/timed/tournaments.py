"""Holding tournaments. Nobody takes a turn in them, so their clocks are short."""

from bench.timed.steps import APPROVED, SIGNED, Script, Step, form_value

_CREATE = "tournament create SEEDS/tournaments/sit-and-go.toml"
_QUICK = "seats=2 once=true time_to_act=100ms between_hands=500ms"
# The first level is over at once, and the break that sells add-ons lasts.
_REBUYS = f"{_QUICK} rebuy_level=1 add_on=10 level_length=100ms"

TOURNAMENTS: Script = (
    f"{_CREATE} --series rebuys {_REBUYS}",
    "tournament register rebuys-1 --name eva",
    "tournament unregister rebuys-1 --name eva",
    "tournament register rebuys-1 --name eva",
    "POST /terminal/tournaments/rebuys-1/register",
    Step("tournament add-on rebuys-1 --name eva", waits=True),
    Step("POST /terminal/tournaments/rebuys-1/add-on", waits=True),
    "tournament pause rebuys-1",
    "tournament resume rebuys-1",
    f"tournament cancel rebuys-1 --roll-back {APPROVED}",
    # A rebuy waits until the blinds have left its player with no more than the starting stack.
    f"{_CREATE} --series more {_QUICK} rebuy_level=1",
    "tournament register more-1 --name eva",
    "POST /terminal/tournaments/more-1/register",
    Step("tournament rebuy more-1 --name eva", waits=True),
    Step("POST /terminal/tournaments/more-1/rebuy", waits=True),
    "POST /floor/tournaments/more-1/pause order=pause",
    "POST /floor/tournaments/more-1/pause order=resume",
    f"POST /floor/tournaments/more-1/cancel mode=roll_back {SIGNED}",
    f"{_CREATE} --series final {_QUICK}",
    "tournament register final-1 --name eva",
    "POST /terminal/tournaments/final-1/register",
    "POST /terminal/tournaments/final-1/propose by=icm",
    Step("GET /terminal/tournaments/final-1/strip?fresh=1", form_value("offer"), waits=True),
    "POST /terminal/tournaments/final-1/answer offer=OFFER agreed=yes",
    "tournament deal final-1 --agree OFFER --name eva",
    "GET /floor/new-tournament",
    "POST /floor/new-tournament series=trio name=Trio buy_in=10 seats=3 once=true",
    "POST /terminal/tournaments/trio-1/register",
    "POST /terminal/tournaments/trio-1/unregister",
    "tournament register trio-1 --name eva",
    "POST /floor/tournaments/trio-1/unregister player=demo-eva",
    "tournament register trio-1 --name eva",
    "tournament register trio-1 --name jan",
    "POST /terminal/tournaments/trio-1/register",
    "tournament disqualify trio-1 demo-eva --reason Timing --yes",
    "POST /floor/tournaments/trio-1/disqualify player=demo-jan",
)
