"""Workspaces, and what each one sets up: API keys, agents and rules."""

from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlmodel import Field, SQLModel

from app.db.columns import BIG, table


class Workspace(SQLModel, table=True):
    __tablename__ = "workspaces"

    id: int = Field(default=None, primary_key=True)
    name: str = Field(unique=True)
    created_at: datetime
    last_run: int = Field(default=0, sa_type=BIG)
    last_change: int = Field(default=0, sa_type=BIG)


class ApiKey(SQLModel, table=True):
    __tablename__ = "api_keys"

    id: int = Field(default=None, primary_key=True)
    workspace_id: int = Field(foreign_key="workspaces.id", index=True)
    digest: str = Field(unique=True)
    prefix: str
    name: str | None = None
    role: str
    agent: str | None = None
    created_at: datetime
    created_by: str
    revoked_at: datetime | None = None


class Agent(SQLModel, table=True):
    __tablename__ = "agents"
    __table_args__ = (sa.UniqueConstraint("workspace_id", "name"),)

    id: int = Field(default=None, primary_key=True)
    workspace_id: int = Field(foreign_key="workspaces.id")
    name: str
    created_at: datetime
    set_up: bool = False
    """Someone added or configured it, as opposed to a run having named it."""
    window_days: float = 7
    window_changes: list[dict[str, Any]] = Field(default_factory=list, sa_type=sa.JSON)
    success_definition: str | None = None
    target_rate: float | None = None
    min_outcomes: int = 30
    infer_outcomes: bool = False
    infer_daily_cap: int = 200
    sample_checks: bool = False
    github_authors: list[str] = Field(default_factory=list, sa_type=sa.JSON)
    github_branch_prefixes: list[str] = Field(default_factory=list, sa_type=sa.JSON)
    hosted: bool = False
    """Whether either of the two lists has an entry."""
    trace_url: str | None = None


class RuleVersion(SQLModel, table=True):
    __tablename__ = "rule_versions"
    __table_args__ = (sa.UniqueConstraint("agent_id", "template", "key_type", "version"),)

    id: int = Field(default=None, primary_key=True)
    rule_id: int | None = None
    """The id of its first version, where this is a later one."""
    workspace_id: int = Field(foreign_key="workspaces.id", index=True)
    agent_id: int = Field(foreign_key="agents.id")
    template: str
    key_type: str
    version: int
    event_source: str
    on_pass: dict[str, Any] | None = Field(sa_type=sa.JSON)
    on_fail: dict[str, Any] | None = Field(sa_type=sa.JSON)
    retired_at: datetime | None = None
    """When it was replaced or removed."""
    retired_by: str | None = None
    created_at: datetime
    created_by: str


class Stored(SQLModel, table=True):
    """What the whole server keeps under a name. Secrets are encrypted."""

    __tablename__ = "stored"

    name: str = Field(primary_key=True)
    value: str


workspaces, api_keys, agents = table(Workspace), table(ApiKey), table(Agent)
rule_versions, stored = table(RuleVersion), table(Stored)
