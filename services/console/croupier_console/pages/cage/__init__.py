"""The cage's pages."""

from croupier_console.pages.cage import (
    account,
    bans,
    cash,
    details,
    drawers,
    limits,
    reports,
    reversals,
    staff,
    vault,
    window,
)
from croupier_console.web.cookies import Cookie
from croupier_console.web.routing import Pages

_PARTS = (window, account, details, cash, reversals, limits, bans, drawers, vault, reports, staff)

pages = Pages(Cookie.STAFF)
pages.routes += [route for part in _PARTS for route in part.pages.routes]
