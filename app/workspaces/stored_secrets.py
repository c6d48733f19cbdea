"""Everything that is stored encrypted: whether the secret key opens it, and moving it to a new key."""

from collections.abc import Iterator

import sqlalchemy as sa

from app.core.errors import Unavailable
from app.db.columns import table
from app.db.tables.exports import exports
from app.db.tables.people import SignIn
from app.db.tables.workspaces import stored
from app.db.transactions import Database, Tx
from app.workspaces.github_app import STORED_AS

_sign_ins = table(SignIn)
_PLACES = (
    ("the GitHub App", stored.c.value, stored.c.name == STORED_AS),
    ("an export's secret", exports.c.secret, sa.true()),
    ("a person's GitHub token", _sign_ins.c.github_token, _sign_ins.c.github_token.is_not(None)),
)


def unreadable_secrets(db: Database) -> list[str]:
    """What neither the secret key nor the old one opens."""
    lost: dict[str, None] = {}
    with db.read() as tx:
        for name, _, token in _stored(tx):
            try:
                db.vault.decrypt(token)
            except Unavailable:
                lost[name] = None
    return list(lost)


def encrypt_again(db: Database) -> int:
    """Moves every secret to the present key, or none. Returns how many there are."""
    with db.write() as tx:
        found = list(_stored(tx))
        for _, column, token in found:
            again = db.vault.encrypt(db.vault.decrypt(token))
            tx.run(column.table.update().where(column == token).values({column: again}))
    return len(found)


def _stored(tx: Tx) -> Iterator[tuple[str, sa.Column[str], str]]:
    for name, column, which in _PLACES:
        for token in tx.column(sa.select(column).where(which)):
            yield name, column, token
