"""One request: who makes it, what they sent, and the ways to answer them."""

import asyncio
import hmac
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import quote, urlencode

from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response

from croupier.client.auditor import Auditor
from croupier.client.connection import Connection
from croupier.client.dealers import Dealers
from croupier.client.identity import Identity
from croupier.refusals import CallReason, Refused
from croupier.runtime.limits import MAX_ID_CHARS, check_text
from croupier.runtime.security.identity import NOBODY, Caller
from croupier.runtime.wall_clock import now_ms
from croupier_console.data.entries import Entries
from croupier_console.demo import is_visitor
from croupier_console.fields import Fields
from croupier_console.i18n import choose_language, translator_for
from croupier_console.reasons import ConsoleReason
from croupier_console.web.access import may
from croupier_console.web.context import AppContext
from croupier_console.web.cookies import Cookie
from croupier_console.web.sessions import mark_of
from croupier_console.web.sse import Follow
from croupier_console.web.templating import TEMPLATES

_BODY_TIMEOUT_S = 10
# Enough for a form that ticks 100 findings.
_MAX_FIELDS = 120
_LANGUAGES = {Cookie.STAFF: Cookie.STAFF_LANGUAGE, Cookie.PLAYER: Cookie.LANGUAGE}
_SIGN_OUTS = {Cookie.STAFF: Cookie.STAFF_SIGN_OUT, Cookie.PLAYER: Cookie.PLAYER_SIGN_OUT}


class RequestContext:
    def __init__(self, request: Request, token_cookie: Cookie) -> None:
        """`token_cookie` holds the token that the page goes by: staff's, or a player's."""
        self.request, self.token_cookie = request, token_cookie
        self.app: AppContext = request.app.state.context
        self.fields = Fields(request.query_params if self.has_query else {})
        self.new_cookies: dict[Cookie, str] = {}
        self.token, self.caller = self.cookie(token_cookie), NOBODY
        if self.token:
            self._identify()
        if not self.cookie(Cookie.BROWSER):
            self.new_cookies[Cookie.BROWSER] = secrets.token_urlsafe(16)
        self.form_token = self.app.cookies.form_token(self.cookie(Cookie.BROWSER))
        accepted = request.headers.get("accept-language", "")
        chosen = self.cookie(_LANGUAGES[token_cookie])
        # All that is said about a tournament's table is in chips: its hands, replays and refusals.
        table_id = request.path_params.get("table", "")
        self.translator = translator_for(choose_language(chosen, accepted)).at(table_id)

    @property
    def has_query(self) -> bool:
        return bool(self.request.scope["query_string"])

    def explain(self, refused: Refused) -> str:
        """A refusal in this person's language."""
        return self.translator.refusal(refused, to_staff=self.token_cookie is Cookie.STAFF)

    def cookie(self, cookie: Cookie) -> str:
        """A cookie's value as the browser will have it after this request."""
        return self.new_cookies.get(cookie, self.app.cookies.read(self.request, cookie))

    def sign_out(self) -> None:
        """Ends the session, and has the browser forget that person's cookies."""
        self.app.sessions.end(self.token)
        self.token, self.caller = "", NOBODY
        self.new_cookies |= {self.token_cookie: "", _SIGN_OUTS[self.token_cookie]: ""}
        if self.token_cookie is Cookie.PLAYER:
            self.new_cookies[Cookie.LANGUAGE] = ""

    def lose_session(self, refused: Refused) -> None:
        """Signs out after a refused token, and keeps the cause for a player's sign-in page."""
        if self.token_cookie is Cookie.PLAYER and not self.cookie(Cookie.PLAYER_SIGN_OUT):
            self.new_cookies[Cookie.ENDING] = refused.metadata.get("cause", refused.reason)
        self.sign_out()

    def sign_in(self, token: str) -> None:
        """Stores a new token in the browser, after signing out whoever was still signed in."""
        if self.token:
            self.sign_out()
        self.new_cookies |= {self.token_cookie: token, Cookie.ENDING: ""}

    def _identify(self) -> None:
        try:
            self.caller = self.app.sessions.verify(self.token)
        except Refused as refused:
            self.lose_session(refused)
        else:
            signed_out = self.cookie(_SIGN_OUTS[self.token_cookie])
            if signed_out and signed_out == self.mark:
                self.sign_out()

    @property
    def mark(self) -> str:
        return mark_of(self.caller)

    @property
    def sign_out_cookie_name(self) -> str:
        return self.app.cookies.name(_SIGN_OUTS[self.token_cookie])

    def bearer_of(self, cookie: Cookie) -> Caller:
        try:
            return self.app.sessions.verify(self.cookie(cookie))
        except Refused:
            return NOBODY

    def may(self, call: str) -> bool:
        return may(self.caller, call)

    @property
    def visitor(self) -> str:
        """Who came in by a demo floor's link, if this browser did."""
        staff = self.bearer_of(Cookie.STAFF)
        return staff.subject if self.app.demo and is_visitor(staff) else ""

    @property
    def seconds_left(self) -> int:
        return max(0, self.caller.expires_ms - now_ms()) // 1000 + 1

    @property
    def entries(self) -> Entries:
        """The signed-in player's tournaments."""
        return self.app.entries[self.caller.subject]

    @property
    def wallet(self) -> Connection:
        return self.app.clients.wallet(self.token)

    @property
    def dealers(self) -> Dealers:
        return self.app.clients.dealers.as_bearer(self.token)

    @property
    def auditor(self) -> Auditor:
        return Auditor(self.app.clients.auditor(self.token))

    def path(self, name: str) -> str:
        return check_text(name, self.request.path_params[name], MAX_ID_CHARS)

    @property
    def request_id(self) -> str:
        """The id that was made with the form, so that sending the form twice acts once."""
        return check_text("request_id", self.fields.text("request_id"), MAX_ID_CHARS // 2)

    async def read_form(self) -> None:
        """Reads a posted form into `fields`, and refuses one that is not from this console.

        The origin is checked as well as the form's token, because a page on another port of this
        host gets the same cookies.
        """
        headers = self.request.headers
        own_origin = f"{self.request.scope['scheme']}://{headers['host']}"
        if headers.get("origin", own_origin) != own_origin:
            raise Refused(ConsoleReason.FOREIGN_FORM)
        try:
            async with asyncio.timeout(_BODY_TIMEOUT_S):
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
            demo = self.app.demo
            yield demo.stand_in_token() if demo and self.visitor else ""
            return
        identity = Identity(self.app.clients.wallet())
        password = self.fields.secret("approver_password")
        async with identity.approval(username, password, sign_out=self.app.sessions.end) as token:
            yield token

    def render(self, template: str, **values: object) -> str:
        return TEMPLATES.get_template(template).render(ctx=self, t=self.translator, **values)

    def page(self, template: str, status: int = 200, **values: object) -> Response:
        return HTMLResponse(self.render(template, **values), status)

    def live(self, follow: Follow) -> Response:
        return self.app.streams.open(self.caller.subject, follow)

    @property
    def is_scripted(self) -> bool:
        """Whether the page's script sent this request, and will show the answer itself."""
        return self.request.headers.get("accept") == "application/json"

    def redirect(self, path: str, **query: object) -> Response:
        location = f"{path}?{urlencode(query)}" if query else path
        if self.is_scripted:
            return JSONResponse({"location": location})
        return RedirectResponse(location, 303)

    def stay(self, path: str) -> Response:
        """Answers a form on a live page without a reload. The page shows the change itself."""
        if self.is_scripted:
            return Response(b"{}", media_type=JSONResponse.media_type)
        return self.redirect(path)

    def replace_item(self, outcome: str, path: str, **query: object) -> Response:
        """Answers a form on one item of a list. The page shows the outcome in its place."""
        return (
            JSONResponse({"settled": outcome}) if self.is_scripted else self.redirect(path, **query)
        )

    @property
    def address(self) -> str:
        """This page's path and query, to come back to. A posted form has none."""
        if self.request.method != "GET":
            return ""
        return (quote(self.request.url.path) + self.link()).removesuffix("?")

    def link(self, **changes: object) -> str:
        """This page's query, with some fields changed."""
        query = {**self.request.query_params, "done": "", **changes}
        return "?" + urlencode({name: value for name, value in query.items() if value})
