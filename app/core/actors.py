"""Who is acting, and what each role may do."""

from dataclasses import dataclass
from enum import StrEnum

from app.core.errors import Forbidden


class Role(StrEnum):
    """Each role may do all that the one before it may."""

    INGEST = "ingest"
    MEMBER = "member"
    ADMIN = "admin"


_RANK = {role: rank for rank, role in enumerate(Role)}


@dataclass(frozen=True, slots=True)
class Actor:
    workspace_id: int
    role: Role
    name: str
    agent: str | None = None
    """The one agent that a bound API key may speak for."""
    person: bool = False
    """Signed in. Every API key counts as code."""
    operator: bool = False
    """Has a shell on the server, or a sign-in link from one."""

    def may(self, role: Role) -> bool:
        return _RANK[self.role] >= _RANK[role]

    def require(self, role: Role, to: str) -> None:
        if not self.may(role):
            raise Forbidden(
                f"It takes the {role} role to {to}, and yours is {self.role}. Ask an admin for it."
            )

    def require_agent(self, agent: str) -> None:
        if self.agent is not None and agent != self.agent:
            raise Forbidden(
                f"agent: this API key is bound to the agent {self.agent!r}. Send only its runs with it."
            )

    def require_unbound(self, to: str) -> None:
        if self.agent is not None:
            raise Forbidden(f"An API key bound to an agent may not {to}. Use one made without --agent.")
