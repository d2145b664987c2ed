"""The cage's pages."""

from croupier_console.pages.cage import account, cash, limits, window
from croupier_console.web.cookies import Cookie
from croupier_console.web.routing import Pages

pages = Pages(Cookie.STAFF)
for _part in (window, account, cash, limits):
    pages.routes += _part.pages.routes
