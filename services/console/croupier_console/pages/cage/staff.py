"""The list of staff, and a change of role."""

from starlette.responses import Response

from croupier.client.identity import Identity
from croupier.v1 import access_pb2
from croupier_console.web.cookies import Cookie
from croupier_console.web.request import RequestContext
from croupier_console.web.routing import Pages

pages = Pages(Cookie.STAFF)

_ROLES = {
    "cashier": access_pb2.ROLE_CASHIER,
    "croupier": access_pb2.ROLE_CROUPIER,
    "supervisor": access_pb2.ROLE_SUPERVISOR,
    "auditor": access_pb2.ROLE_AUDITOR,
    "administrator": access_pb2.ROLE_ADMINISTRATOR,
    "analyst": access_pb2.ROLE_ANALYST,
}


@pages.get("/cage/staff", "ListStaff")
async def staff(ctx: RequestContext) -> Response:
    return ctx.page("cage/staff.html", staff=await Identity(ctx.wallet).staff(), roles=_ROLES)


@pages.post("/cage/staff/role", "SetRole")
async def set_role(ctx: RequestContext) -> Response:
    identity, username = Identity(ctx.wallet), ctx.fields.text("username")
    role = ctx.fields.choice("role", _ROLES)
    roles_now = {each.staff_id: each.role for each in await identity.staff() if not each.revoked}
    if roles_now.get(f"staff:{username}") == role:
        return ctx.redirect("/cage/staff", done="role_unchanged")
    async with ctx.second_person() as approver:
        await identity.set_role(username, role, approver_token=approver, request_id=ctx.request_id)
    return ctx.redirect("/cage/staff", done="role_changed")
