"""An admin names a revert that the proof did not flag. It counts from when it landed, not from now."""

import re
from datetime import datetime
from typing import Annotated, Any

import sqlalchemy as sa
from pydantic import BeforeValidator, Field

from app.core.actors import Actor, Role
from app.core.errors import Invalid, NotFound
from app.core.github import Repository, RevertKind
from app.core.inputs import Input, Reason, Text
from app.core.keys import GITHUB_PR, MalformedKey, read_key, split_github_key
from app.core.ledger import RevertStatus
from app.core.text import storable
from app.db.tables.github import KnownRepository, Revert, picks, pulls, repository_names
from app.db.transactions import Database, Tx
from app.facts.github.pulls import store_pulls
from app.facts.github.repositories import lock_repositories
from app.facts.reverts.decisions import record_decision
from app.facts.reverts.found import revert_id
from app.labels.affected import names_of
from app.workspaces.github_app import github_client

_NUMBER = re.compile(r"#([1-9][0-9]{0,8})|([1-9][0-9]{0,5})")
_COMMIT = re.compile(r"(?:\S+(?:/commits?/|@))?([0-9a-f]{7,64})/?(?:[?#]\S*)?")


def _numbered(value: object) -> object:
    return f"#{value}" if type(value) is int else value


class NamedRevert(Input):
    pull_request: Text = Field(description="The pull request that was reverted: owner/name#12, or its URL.")
    reverted_by: Annotated[Text, BeforeValidator(_numbered)] = Field(
        max_length=1024, description="The commit or pull request that reverted it: an id, #15 or a URL."
    )
    reason: Reason | None = None


def name_revert(db: Database, actor: Actor, named: NamedRevert) -> str:
    """Confirm it, and return its id. It may ask GitHub, so it takes the database and not a transaction."""
    actor.require(Role.ADMIN, "decide reverts")
    name, number = _pull_key("pull_request", named.pull_request)
    with db.read() as tx:
        repository = _picked(tx, actor, name)
        by = _reverter(named.reverted_by, names_of(tx, [repository.id])[repository.id])
    target = _merged_pull(db, repository, number, "pull_request")
    revert = (
        _by_pull(db, repository, target, by)
        if isinstance(by, int)
        else _by_commit(db, repository, target, by)
    )
    with db.write() as tx:
        lock_repositories(tx, [repository.id])
        _picked(tx, actor, name)
        if (known := tx.get(Revert, (repository.id, revert.id))) is None:
            tx.add(revert)
        record_decision(tx, actor, repository.id, known or revert, RevertStatus.CONFIRMED, named.reason or "")
    return revert.id


def _pull_key(field: str, text: str) -> tuple[str, int]:
    try:
        name, number = split_github_key(read_key(GITHUB_PR, text))
    except Invalid as error:
        raise Invalid(f"{field}: {error}.") from None
    return name, int(number)


def _reverter(text: str, names: set[str]) -> int | str:
    """A pull request's number, or a commit id."""
    text = text.strip().lower()
    if match := _NUMBER.fullmatch(text):
        return int(match[1] or match[2])
    if match := _COMMIT.fullmatch(text):
        return match[1]
    try:
        name, number = split_github_key(read_key(GITHUB_PR, text))
    except MalformedKey:
        raise Invalid(
            "reverted_by: give a commit id of at least 7 characters, or a pull request such as #15."
        ) from None
    if name not in names:
        raise Invalid("reverted_by: that is in another repository. Name one in the same repository.")
    return int(number)


def _picked(tx: Tx, actor: Actor, name: str) -> KnownRepository:
    held = picks.join(repository_names, repository_names.c.repository_id == picks.c.repository_id)
    mine = (
        sa.select(picks)
        .select_from(held)
        .where(picks.c.workspace_id == actor.workspace_id, repository_names.c.name == name)
    )
    if (pick := tx.row(mine.order_by(repository_names.c.since.desc()))) is None:
        raise NotFound(f"pull_request: this workspace has not picked {name}. Pick it first.")
    if pick.view_id != pick.repository_id:
        raise Invalid(f"pull_request: {name} is {pick.state}. Resume it or pick it again first.")
    return tx.get_one(KnownRepository, pick.repository_id)


def _merged_pull(db: Database, repository: KnownRepository, number: int, field: str) -> Any:
    """The stored row. GitHub is asked about one that is not known to have merged."""
    this = sa.select(pulls).where(pulls.c.repository_id == repository.id, pulls.c.number == number)
    with db.read() as tx:
        row = tx.row(this)
    if row is None or row.landed_at is None:
        installation = github_client(db).installation(repository.installation_id)
        if pull := installation.pull(Repository(repository.id, repository.full_name), number):
            with db.write() as tx:
                store_pulls(tx, [(repository.id, pull)], current=True)
                row = tx.row(this)
    if row is None:
        raise Invalid(f"{field}: {repository.full_name} has no pull request #{number}. Check the number.")
    if not (row.merge_commit_sha or row.bot_commit):
        raise Invalid(f"{field}: {repository.full_name}#{number} has not merged. Name one that has.")
    return row


def _by_pull(db: Database, repository: KnownRepository, target: Any, number: int) -> Revert:
    pull = _merged_pull(db, repository, number, "reverted_by")
    commit = pull.merge_commit_sha or pull.bot_commit
    return _revert(target, commit=commit, subject=pull.title, by_number=number, occurred_at=pull.landed_at)


def _by_commit(db: Database, repository: KnownRepository, target: Any, commit: str) -> Revert:
    # Git and PyGithub stay out of the web process until an admin needs them.
    from app.facts.github.landing_times import find_landing

    branches = [target.stack_base_ref or target.base_ref, repository.default_branch or target.base_ref]
    if (found := find_landing(db, repository, branches, commit, target.landed_at)) is None:
        raise Invalid(
            f"reverted_by: {' or '.join(dict.fromkeys(branches))} has no commit {commit}. "
            "Check the id, or give more of it."
        )
    landing, pushed_at = found
    if landing.pulls and target.number not in landing.pulls:
        return _by_pull(db, repository, target, min(landing.pulls))
    subject = storable(landing.subject)
    return _revert(target, commit=landing.commit, subject=subject, by_number=None, occurred_at=pushed_at)


def _revert(
    target: Any, *, commit: str, subject: str, by_number: int | None, occurred_at: datetime
) -> Revert:
    target_commit = target.merge_commit_sha or target.bot_commit
    if commit == target_commit:
        raise Invalid("reverted_by: that is the pull request's own landing. Name what undid it.")
    if occurred_at < target.landed_at:
        raise Invalid("reverted_by: that landed before the pull request merged. Name what undid it.")
    return Revert(
        repository_id=target.repository_id,
        id=revert_id(target.repository_id, commit, target.number),
        found=False,
        branch=None,
        commit=commit,
        subject=subject,
        by_number=by_number,
        target_number=target.number,
        target_commit=target_commit,
        target_subject=target.title,
        kind=RevertKind.MANUAL,
        names_target=False,
        share_undone=None,
        leftover_paths=[],
        takes_out=[],
        reason="Named by an admin",
        occurred_at=occurred_at,
    )
