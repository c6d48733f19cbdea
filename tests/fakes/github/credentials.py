"""Who a request comes from: the App by its JWT, or an installation or a person by a token."""

import secrets
from datetime import UTC, datetime

import jwt

from tests.fakes.github.accounts import Installation, Token, app_key
from tests.fakes.github.messages import Refusal

LONGEST_JWT_SECONDS = 600


def presented(request):
    return request.headers.get("Authorization", "").partition(" ")[2]


def check_app(github, request):
    if github.app is None or not request.headers.get("Authorization", "").lower().startswith("bearer "):
        raise Refusal(401, "A JSON web token could not be decoded")
    try:
        required = {"require": ["iat", "exp", "iss"]}
        key = jwt.Key.load(app_key().public_key(), "RS256")
        claims = jwt.decode(presented(request), key, ["RS256"], options=required)
    except jwt.InvalidTokenError as error:
        raise Refusal(401, f"A JSON web token could not be decoded: {error}") from None
    if str(claims["iss"]) not in (str(github.app.id), github.app.client_id):
        raise Refusal(401, "A JSON web token could not be decoded")
    if claims["exp"] > datetime.now(UTC).timestamp() + LONGEST_JWT_SECONDS:
        raise Refusal(401, "'Expiration time' claim ('exp') is too far in the future")


def issue(github, holder, lifetime, repository_ids=None):
    """Returns a new token's text and its expiry."""
    if isinstance(holder, Installation):
        text = f"ghs_{github.app.id}_" + ".".join(secrets.token_urlsafe(126) for _ in range(3))
    else:
        text = f"ghu_{secrets.token_hex(18)}"
    github.tokens[text] = Token(holder, datetime.now(UTC).replace(microsecond=0) + lifetime, repository_ids)
    return text, github.tokens[text].expires_at


def check_token(github, text):
    token = github.tokens.get(text)
    if token is None or token.expires_at <= datetime.now(UTC):
        raise Refusal(401, "Bad credentials")
    if isinstance(token.holder, Installation):
        if token.holder.removed:
            raise Refusal(401, "Bad credentials")
        check_not_suspended(token.holder)
    return token


def check_not_suspended(installation):
    if installation.suspended_at:
        raise Refusal(403, "This installation has been suspended")


def may_read(token, repo):
    if repo is None or repo.deleted or repo.installation is None:
        return False
    if isinstance(token.holder, Installation):
        return repo.installation is token.holder and repo.id in (token.repository_ids or [repo.id])
    return repo.role_of(token.holder) is not None
