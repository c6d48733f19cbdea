"""Who may enter a workspace, and who is signed in. Secrets are stored as hashes."""

from datetime import datetime

from sqlmodel import Field, SQLModel

from app.db.columns import BIG


class Member(SQLModel, table=True):
    """An invitation, until its GitHub account first signs in."""

    __tablename__ = "members"

    workspace_id: int = Field(foreign_key="workspaces.id", primary_key=True)
    github_id: int = Field(sa_type=BIG, primary_key=True, index=True)
    login: str
    role: str
    invited_at: datetime
    invited_by: str
    signed_in_at: datetime | None = None


class SignInLink(SQLModel, table=True):
    __tablename__ = "sign_in_links"

    digest: str = Field(primary_key=True)
    workspace_id: int = Field(foreign_key="workspaces.id")
    expires_at: datetime


class SignIn(SQLModel, table=True):
    """One browser's session."""

    __tablename__ = "sign_ins"

    digest: str = Field(primary_key=True)
    workspace_id: int = Field(foreign_key="workspaces.id")
    github_id: int | None = Field(default=None, sa_type=BIG)
    """None for the operator, who came in by a link."""
    github_token: str | None = None
    """Encrypted."""
    expires_at: datetime
