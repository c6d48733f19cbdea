"""The admin's queue of reverts: each with its evidence, its decisions, and the labels at stake."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any

import sqlalchemy as sa
from msgspec import Struct

from app.core.actors import Actor, Role
from app.core.counting.shares import FLAGGED_MARK
from app.core.decision import PullSummary
from app.core.errors import NotFound
from app.core.github import RevertKind
from app.core.inputs import Word
from app.core.ledger import RevertStatus, Ruling
from app.db.sql import among
from app.db.tables.counts import shares
from app.db.tables.github import picks, pulls, repositories, revert_decisions, reverts
from app.db.transactions import Tx
from app.labels.ledgers import rulings_on
from app.labels.stakes import Stake, stakes_of
from app.reports.other_pulls import pull_record
from app.reports.paging import Page, Paged, Position, read_cursor, write_cursor

_MAX_STAKES_SHOWN = 20
_PLACE = (reverts.c.repository_id, reverts.c.id)


class RevertFilter(Paged):
    status: Annotated[RevertStatus, Word] | None = None


class RevertView(Struct):
    id: str
    status: RevertStatus
    kind: RevertKind | None
    repository: str
    pull_request: str | None
    """The target."""
    target_number: int | None
    target_commit: str | None
    target_title: str | None
    merged_at: datetime | None
    commit: str
    title: str
    reverted_by: str | None
    """The pull request that landed the revert."""
    by_number: int | None
    share_undone: float | None
    leftover_paths: list[str]
    reason: str
    occurred_at: datetime
    decisions: list[Ruling]
    labels_at_stake: int
    would_change: list[Stake]
    """The first of them: what dismissing would change if the revert counts, and otherwise confirming."""


def list_reverts(tx: Tx, actor: Actor, wanted: RevertFilter) -> Page[RevertView]:
    """First the unresolved that would change a label, those that name nothing last; then newest first."""
    actor.require(Role.MEMBER, "read reverts")
    start = read_cursor(wanted.cursor, Position) if wanted.cursor else 0
    listed, status = _visible(actor.workspace_id)
    record = shares.c.record == pull_record(actor.workspace_id, reverts.c.target_number)
    urgency = sa.case(
        (status != RevertStatus.UNRESOLVED.value, 4),
        else_=sa.case((sa.exists().where(record, shares.c.pull == FLAGGED_MARK), 0), else_=2)
        + sa.case((reverts.c.names_target | (reverts.c.kind != RevertKind.MANUAL.value), 0), else_=1),
    )
    ids = listed.with_only_columns(*_PLACE).order_by(urgency, reverts.c.occurred_at.desc(), reverts.c.id)
    if wanted.status:
        ids = ids.where(status == wanted.status.value)
    page = tx.rows(ids.offset(start).limit(wanted.limit + 1))
    on_page = (among(column, {row[place] for row in page}) for place, column in enumerate(_PLACE))
    by_id = {row.id: row for row in tx.rows(listed.where(*on_page))}
    rows = [by_id[id_] for _, id_ in page]
    more = write_cursor(start + wanted.limit) if len(rows) > wanted.limit else None
    return Page(_views(tx, actor.workspace_id, rows[: wanted.limit]), more)


def get_revert(tx: Tx, actor: Actor, revert_id: str) -> RevertView:
    actor.require(Role.MEMBER, "read reverts")
    if rows := tx.rows(_visible(actor.workspace_id)[0].where(reverts.c.id == revert_id)):
        return _views(tx, actor.workspace_id, rows)[0]
    raise NotFound(f"This workspace has no revert {revert_id!r}. Take the id from its list of reverts.")


def count_reverts(tx: Tx, actor: Actor) -> dict[RevertStatus, int]:
    actor.require(Role.MEMBER, "read reverts")
    listed, status = _visible(actor.workspace_id)
    statuses = listed.with_only_columns(status.label("status")).subquery()
    found = dict(tx.rows(sa.select(statuses.c.status, sa.func.count()).group_by(statuses.c.status)))
    return {status: found.get(status, 0) for status in RevertStatus}


def reverts_of(
    tx: Tx, actor: Actor, targets: Sequence[PullSummary]
) -> dict[tuple[int, int], dict[str, RevertStatus]]:
    """For each repository's id and number among the targets, its reverts' ids and statuses, oldest first."""
    actor.require(Role.MEMBER, "read reverts")
    found: dict[tuple[int, int], dict[str, RevertStatus]] = {
        (pull.repository_id, pull.number): {} for pull in targets
    }
    listed = _visible(actor.workspace_id)[0].where(
        among(picks.c.repository_id, {pull.repository_id for pull in targets}),
        among(reverts.c.target_number, {pull.number for pull in targets}),
    )
    for row in tx.rows(listed.order_by(reverts.c.occurred_at)):
        if (target := (row.picked, row.target_number)) in found:
            found[target][row.id] = RevertStatus(row.status)
    return found


def _visible(workspace_id: int) -> tuple[sa.Select[Any], sa.ColumnElement[str]]:
    """The reverts that the workspace can see, and the expression for their status there."""
    decisions = sa.select(revert_decisions.c.status).where(
        revert_decisions.c.revert_id == reverts.c.id, revert_decisions.c.workspace_id == workspace_id
    )
    decided = decisions.order_by(revert_decisions.c.id.desc()).limit(1).scalar_subquery()
    verified = reverts.c.found & reverts.c.kind.is_(None)
    status = sa.func.coalesce(
        decided, sa.case((verified, RevertStatus.VERIFIED.value), else_=RevertStatus.UNRESOLVED.value)
    )
    target = (pulls.c.repository_id == reverts.c.repository_id) & (pulls.c.number == reverts.c.target_number)
    listed = (
        sa.select(
            reverts,
            status.label("status"),
            picks.c.repository_id.label("picked"),
            repositories.c.full_name,
            sa.select(pulls.c.title).where(target).scalar_subquery().label("pull_title"),
            sa.select(pulls.c.landed_at).where(target).scalar_subquery().label("landed_at"),
        )
        .select_from(reverts)
        .join(picks, picks.c.view_id == reverts.c.repository_id)
        .join(repositories, repositories.c.id == picks.c.view_id)
        .where(picks.c.workspace_id == workspace_id, reverts.c.found | decisions.exists())
    )
    return listed, status


def _views(tx: Tx, workspace_id: int, rows: Sequence[Any]) -> list[RevertView]:
    rulings = rulings_on(tx, workspace_id, [row.id for row in rows])
    stakes = stakes_of(
        tx, workspace_id, {row.id: (row.picked, row.target_number) for row in rows if row.target_number}
    )
    return [
        RevertView(
            id=row.id,
            status=RevertStatus(row.status),
            kind=RevertKind(row.kind) if row.kind else None,
            repository=row.full_name,
            pull_request=f"{row.full_name}#{row.target_number}" if row.target_number else None,
            target_number=row.target_number,
            target_commit=row.target_commit,
            target_title=row.pull_title or row.target_subject,
            merged_at=row.landed_at,
            commit=row.commit,
            title=row.subject,
            reverted_by=f"{row.full_name}#{row.by_number}" if row.by_number else None,
            by_number=row.by_number,
            share_undone=row.share_undone,
            leftover_paths=row.leftover_paths,
            reason=row.reason,
            occurred_at=row.occurred_at,
            decisions=rulings[row.id],
            labels_at_stake=len(stakes[row.id]),
            would_change=stakes[row.id][:_MAX_STAKES_SHOWN],
        )
        for row in rows
    ]
