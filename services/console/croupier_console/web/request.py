"""One request: who makes it, what they sent, and the ways to answer them."""

import asyncio
import hmac
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response

from croupier.client.auditor import Auditor
from croupier.client.connection import Connection
from croupier.client.dealers import Dealers
from croupier.client.identity import Identity
from croupier.refusals import CallReason, Refused
from croupier.runtime.limits import MAX_ID_CHARS, check_text
from croupier.runtime.security.identity import NOBODY, Caller, now_ms
from croupier_console.context import AppContext
from croupier_console.demo.sign_in import is_visitor
from croupier_console.reasons import ConsoleReason
from croupier_console.web.access import may
from croupier_console.web.cookies import Cookie
from croupier_console.web.fields import Fields
from croupier_console.web.i18n import choose_language, words_in
from croupier_console.web.sessions import mark_of
from croupier_console.web.sse import Follow
from croupier_console.web.templating import TEMPLATES

_BODY_PATIENCE_S = 10
# Room to tick each of 100 findings.
_MAX_FIELDS = 120
_SIGN_OUTS = {Cookie.STAFF: Cookie.STAFF_SIGN_OUT, Cookie.PLAYER: Cookie.PLAYER_SIGN_OUT}


class RequestContext:
    def __init__(self, request: Request, holder: Cookie) -> None:
        """`holder` is whose token the page goes by: a member of staff's, or a player's."""
        self.request, self.holder = request, holder
        self.console: AppContext = request.app.state.console
        self.fields = Fields(request.query_params)
        self.new_cookies: dict[Cookie, str] = {}
        self.token, self.caller = self.cookie(holder), NOBODY
        if self.token:
            self._identify()
        if not self.cookie(Cookie.BROWSER):
            self.new_cookies[Cookie.BROWSER] = secrets.token_urlsafe(16)
        self.form_token = self.console.cookies.form_token(self.cookie(Cookie.BROWSER))
        accepted = request.headers.get("accept-language", "")
        language = choose_language(self.cookie(Cookie.LANGUAGE), accepted)
        self.words = words_in(language if holder is Cookie.PLAYER else "en")

    def cookie(self, cookie: Cookie) -> str:
        """As the browser will have it after this request."""
        return self.new_cookies.get(cookie, self.console.cookies.read(self.request, cookie))

    def sign_out(self) -> None:
        """Ends the session, and has the browser forget all that was its holder's."""
        self.console.sessions.end(self.token)
        self.token, self.caller = "", NOBODY
        self.new_cookies |= {self.holder: "", _SIGN_OUTS[self.holder]: ""}
        if self.holder is Cookie.PLAYER:
            self.new_cookies[Cookie.LANGUAGE] = ""

    def lose_session(self, refused: Refused) -> None:
        """For a token that is refused. A player who did not sign out is told why at the door."""
        if self.holder is Cookie.PLAYER and not self.cookie(Cookie.PLAYER_SIGN_OUT):
            self.new_cookies[Cookie.ENDING] = refused.metadata.get("cause", refused.reason)
        self.sign_out()

    def sign_in(self, token: str) -> None:
        """Whoever was still signed in here is signed out."""
        if self.token:
            self.sign_out()
        self.new_cookies |= {self.holder: token, Cookie.ENDING: ""}

    def _identify(self) -> None:
        try:
            self.caller = self.console.sessions.verify(self.token)
        except Refused as refused:
            self.lose_session(refused)
        else:
            if self.cookie(_SIGN_OUTS[self.holder]) == self.mark:
                self.sign_out()

    @property
    def mark(self) -> str:
        return mark_of(self.caller)

    @property
    def sign_out_cookie_name(self) -> str:
        return self.console.cookies.name(_SIGN_OUTS[self.holder])

    def bearer_of(self, cookie: Cookie) -> Caller:
        try:
            return self.console.sessions.verify(self.cookie(cookie))
        except Refused:
            return NOBODY

    def may(self, call: str) -> bool:
        return may(self.caller, call)

    @property
    def visitor(self) -> str:
        """Who came in by a demo floor's link, if this browser did."""
        staff = self.bearer_of(Cookie.STAFF)
        return staff.subject if self.console.demo and is_visitor(staff) else ""

    @property
    def seconds_left(self) -> int:
        return max(0, self.caller.expires_ms - now_ms()) // 1000 + 1

    @property
    def wallet(self) -> Connection:
        return self.console.peers.wallet(self.token)

    @property
    def dealers(self) -> Dealers:
        return self.console.peers.dealers.as_bearer(self.token)

    @property
    def auditor(self) -> Auditor:
        return Auditor(self.console.peers.auditor(self.token))

    def path(self, name: str) -> str:
        return check_text(name, self.request.path_params[name], MAX_ID_CHARS)

    @property
    def request_id(self) -> str:
        """Made with the form, so that sending the form twice acts once."""
        return check_text("request_id", self.fields.text("request_id"), MAX_ID_CHARS // 2)

    async def read_form(self) -> None:
        """Another port of this host is the same site to a cookie, so the origin is checked too."""
        headers = self.request.headers
        own_origin = f"{self.request.url.scheme}://{headers['host']}"
        if headers.get("origin", own_origin) != own_origin:
            raise Refused(ConsoleReason.FOREIGN_FORM)
        try:
            async with asyncio.timeout(_BODY_PATIENCE_S):
                self.fields = Fields(await self.request.form(max_files=0, max_fields=_MAX_FIELDS))
        except TimeoutError:
            raise Refused(CallReason.BAD_FIELD, "the form did not arrive whole") from None
        if not hmac.compare_digest(self.fields.text("csrf").encode(), self.form_token.encode()):
            raise Refused(ConsoleReason.FOREIGN_FORM)

    @asynccontextmanager
    async def second_person(self) -> AsyncIterator[str]:
        """The token of the approver who signs on this form. It ends with the block."""
        username = self.fields.text("approver")
        if not username:
            demo = self.console.demo
            yield demo.stand_in_token() if demo and self.visitor else ""
            return
        peers, password = self.console.peers, self.fields.secret("approver_password")
        session = await Identity(peers.wallet()).sign_in_staff(username, password)
        try:
            yield session.token
        finally:
            self.console.sessions.end(session.token)

    def render(self, template: str, **values: object) -> str:
        return TEMPLATES.get_template(template).render(visit=self, t=self.words, **values)

    def page(self, template: str, status: int = 200, **values: object) -> Response:
        return HTMLResponse(self.render(template, **values), status)

    def live(self, follow: Follow) -> Response:
        return self.console.streams.open(self.caller.subject, follow)

    @property
    def is_scripted(self) -> bool:
        """The page's script sent this, and will show the answer itself."""
        return self.request.headers.get("accept") == "application/json"

    def go(self, path: str, **query: object) -> Response:
        location = f"{path}?{urlencode(query)}" if query else path
        if self.is_scripted:
            return JSONResponse({"location": location})
        return RedirectResponse(location, 303)

    def stay(self, path: str) -> Response:
        """For a form on a live page, which will show the change by itself."""
        return JSONResponse({}) if self.is_scripted else self.go(path)

    def settle(self, outcome: str, path: str, **query: object) -> Response:
        """For a form on one case of a list, which shows the outcome in that case's place."""
        return JSONResponse({"settled": outcome}) if self.is_scripted else self.go(path, **query)

    def link(self, **changes: object) -> str:
        """This page's query, with some fields changed."""
        query = {**self.request.query_params, "done": "", **changes}
        return "?" + urlencode({name: value for name, value in query.items() if value})
