"""How far each repository's sync has come. Every cursor is committed with the results that it stands for."""

from datetime import datetime

from sqlmodel import Field, SQLModel

from app.db.columns import BIG, EXACT, table


class SyncState(SQLModel, table=True):
    __tablename__ = "sync_states"

    repository_id: int = Field(primary_key=True, sa_type=BIG, sa_column_kwargs={"autoincrement": False})
    asked: bool = False
    """The next turn is to be a full sync, whenever the last one was."""
    lost: bool = False
    """Its installation no longer offers it. Nothing else tells, if it is public: any token reads it."""
    git_url: str | None = None


class PullCursor(SQLModel, table=True):
    """A place in the list of pull requests, which has the last changed first."""

    __tablename__ = "pull_cursors"

    repository_id: int = Field(primary_key=True, sa_type=BIG, sa_column_kwargs={"autoincrement": False})
    floor: datetime
    """Pull requests that were closed before this are left out."""
    watermark: datetime | None = None
    """All that changed between the floor and this is stored. None asks for a pass down to the floor."""
    etag: str | None = None
    page: int = 1
    """Where the pass under way goes on."""
    next_watermark: datetime | None = None
    next_etag: str | None = None


class BranchCursor(SQLModel, table=True):
    __tablename__ = "branch_cursors"

    repository_id: int = Field(primary_key=True, sa_type=BIG)
    branch: str = Field(primary_key=True, sa_type=EXACT)
    proved_head: str | None
    as_default: bool
    """Proved as the default branch, on which other branches' pull requests count too."""
    gone: bool


class StrangeName(SQLModel, table=True):
    """A name that runs mention, and that GitHub has said is no former name of a followed repository."""

    __tablename__ = "strange_names"

    installation_id: int = Field(primary_key=True, sa_type=BIG)
    name: str = Field(primary_key=True, sa_type=EXACT)


strange_names = table(StrangeName)
sync_states, pull_cursors, branch_cursors = table(SyncState), table(PullCursor), table(BranchCursor)
