"""The routes that are about no one book."""

import os

from minutebook import __version__
from minutebook.model import commands, routes
from minutebook.model.commands import Request
from minutebook.model.records import BookStatus, LogStatus, NodeStatus, Token
from minutebook.model.records.dashboard import Identity, SignInLink
from minutebook.server.access import token_admin
from minutebook.server.http.handlers.call import Call, handles
from minutebook.server.http.page.serving import SIGN_IN


@handles(routes.BOOKS)
async def books(call: Call, _: Request) -> list[BookStatus]:
    return await call.node.statuses(call.caller.grant.covers)


@handles(routes.NODE)
async def describe(call: Call, _: Request) -> NodeStatus:
    node = call.node
    models = [model.status for model in node.models.all]
    return NodeStatus(pid=os.getpid(), version=__version__, log=node.log_name, name=node.cluster.node, models=models)


@handles(routes.LOG)
async def describe_log(call: Call, _: Request) -> LogStatus:
    node = call.node
    return LogStatus(name=node.log_name, warnings=await node.log.weaknesses(), nodes=node.cluster.nodes)


@handles(routes.ME)
async def me(call: Call, _: Request) -> Identity:
    return Identity(agent=call.agent, role=call.caller.role, books=list(call.caller.grant.books))


@handles(routes.SIGN_IN_LINK)
async def sign_in_link(call: Call, _: Request) -> SignInLink:
    call.caller.require_token()
    code, expires = await call.gate.browsers.link(call.caller.token, call.caller.grant.id, call.agent, call.caller.role)
    return SignInLink(path=f"{SIGN_IN}?code={code}", expires=expires)


@handles(routes.CREATE_TOKEN)
async def create_token(call: Call, request: commands.CreateToken) -> Token:
    return await token_admin.create(call.node.tokens, call.caller, request)


@handles(routes.TOKENS)
async def tokens(call: Call, _: Request) -> list[Token]:
    return await token_admin.listing(call.node.tokens, call.caller)


@handles(routes.REVOKE_TOKEN)
async def revoke_token(call: Call, request: commands.RevokeToken) -> Token:
    return await token_admin.revoke(call.node.tokens, call.caller, request)
