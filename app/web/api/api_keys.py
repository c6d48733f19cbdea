"""API keys."""

from datetime import datetime

import msgspec

from app.core.actors import Role
from app.core.inputs import RowId
from app.db.tables.workspaces import ApiKey
from app.reports.paging import Page, Paged, page_of
from app.web.api.endpoint import Api, Call
from app.workspaces import api_keys

api = Api()


class ApiKeyView(msgspec.Struct):
    id: int
    prefix: str
    name: str | None
    role: Role
    agent: str | None
    created_at: datetime
    created_by: str
    revoked_at: datetime | None


class CreatedApiKey(ApiKeyView):
    key: str


@api.endpoint("POST", "/keys", Role.ADMIN)
def create_api_key(call: Call, body: api_keys.NewApiKey) -> CreatedApiKey:
    """Make an API key. Only this answer holds the key itself."""
    with call.db.write() as tx:
        api_key, secret = api_keys.create_api_key(tx, call.actor, body)
        return CreatedApiKey(**msgspec.structs.asdict(_view(api_key)), key=secret)


@api.endpoint("GET", "/keys", Role.ADMIN)
def list_api_keys(call: Call, query: Paged) -> Page[ApiKeyView]:
    """List API keys, revoked ones too."""
    with call.db.read() as tx:
        return page_of([_view(api_key) for api_key in api_keys.list_api_keys(tx, call.actor)], query)


@api.endpoint("DELETE", "/keys/{id}", Role.ADMIN)
def revoke_api_key(call: Call, id: RowId) -> None:
    """Revoke an API key."""
    with call.db.write() as tx:
        api_keys.revoke_api_key(tx, call.actor, str(id))


def _view(api_key: ApiKey) -> ApiKeyView:
    return msgspec.convert(api_key, ApiKeyView, from_attributes=True)
