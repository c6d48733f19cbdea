"""What a person may pick: the App's repositories that GitHub says they maintain, or all for the operator."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, NamedTuple

import sqlalchemy as sa
from pydantic import Field

from app.core.actors import Actor, Role
from app.core.errors import Forbidden, Refusal, Unauthorized
from app.core.github import Repository
from app.core.inputs import MAX_BATCH, Input, Name
from app.db.tables.github import picks
from app.db.tables.people import Member
from app.db.transactions import Database
from app.facts.github.installations import connect_repositories
from app.facts.github.picks import PickState, drop_repository
from app.facts.github.repositories import lock_repositories
from app.github.errors import NoAccess
from app.workspaces.github_app import github_client

if TYPE_CHECKING:
    from app.github.client import GitHub

_SUFFIX = re.compile(r"(\.git)?/?$")
# All before an owner and a name; or, where less follows, a host. No owner has a dot.
_PREFIX = re.compile(r"^(\S*[/:](?=[\w-]+/[\w.-]+$)|\w+://[^/]+/|git@[^:]+:|github\.com/)")


class Choice(Input):
    repositories: Annotated[list[Name], Field(min_length=1, max_length=MAX_BATCH)]
    """Each is GitHub's id, `owner/name` or a URL."""


class Offer(NamedTuple):
    repository: Repository
    installation_id: int


@dataclass(frozen=True, slots=True)
class Offers:
    asked_at: datetime
    found: list[Offer] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """Why an installation could not be listed."""


def offers_to(db: Database, actor: Actor, github_token: str | None) -> Offers:
    """Asks GitHub, every time: what it let someone do at sign-in may have changed."""
    actor.require(Role.MEMBER, "pick repositories")
    github = github_client(db)
    if actor.operator:
        return _of_the_app(github)
    if not github_token:
        raise Forbidden(
            "X-GitHub-Token: is missing. Send the GitHub token of a member who maintains the repository."
        )
    try:
        return _maintained(db, github, actor, github_token)
    except Unauthorized:
        if actor.person:
            raise
        raise Forbidden("X-GitHub-Token: GitHub does not accept it. Send a token that is in force.") from None


def pick_offered(db: Database, actor: Actor, github_token: str | None, choice: Choice) -> list[Repository]:
    offers = offers_to(db, actor, github_token)
    by_spelling = {
        spelling: offer
        for offer in offers.found
        for spelling in (str(offer.repository.id), offer.repository.full_name.lower())
    }
    chosen: dict[int, list[Repository]] = defaultdict(list)
    for typed in choice.repositories:
        if not (offer := by_spelling.get(typed.lower()) or by_spelling.get(bare_name(typed))):
            raise _not_theirs(f"{typed} cannot be picked", offers.problems)
        if offer.repository not in chosen[offer.installation_id]:
            chosen[offer.installation_id].append(offer.repository)
    picked = [repository for repositories in chosen.values() for repository in repositories]
    ids = {repository.id for repository in picked}
    with db.write() as tx:
        lock_repositories(tx, ids, for_workspace=actor.workspace_id)
        paused = (picks.c.workspace_id == actor.workspace_id, picks.c.state == PickState.PAUSED)
        if ids.intersection(tx.column(sa.select(picks.c.repository_id).where(*paused))):
            actor.require(Role.ADMIN, "resume a repository")
        for installation_id, repositories in chosen.items():
            connect_repositories(tx, actor, installation_id, repositories, offers.asked_at)
    return picked


def drop_maintained(db: Database, actor: Actor, github_token: str | None, repository_id: int) -> None:
    if not actor.operator:
        offers = offers_to(db, actor, github_token)
        if all(offer.repository.id != repository_id for offer in offers.found):
            raise _not_theirs("This repository cannot be dropped", offers.problems)
    with db.write() as tx:
        drop_repository(tx, actor, repository_id)


def bare_name(typed: str) -> str:
    """A repository's name, or part of it, as it is compared."""
    return _PREFIX.sub("", _SUFFIX.sub("", typed.strip().lower()))


def _of_the_app(github: "GitHub") -> Offers:
    offers = Offers(datetime.now(UTC))
    for installation_id in github.installation_ids():
        try:
            listed = github.installation(installation_id).repositories()
        except Refusal as error:
            offers.problems.append(str(error))
        else:
            offers.found.extend(Offer(repository, installation_id) for repository in listed)
    return offers


def _maintained(db: Database, github: "GitHub", actor: Actor, github_token: str) -> Offers:
    from app.github.sign_in import Person

    person, offers = Person(github.rest, github_token), Offers(datetime.now(UTC))
    if not actor.person:
        user = person.user()
        with db.read() as tx:
            if tx.get(Member, (actor.workspace_id, user.id)) is None:
                raise Forbidden(f"X-GitHub-Token: {user.login} is not a member here. Invite them first.")
        # Only tokens from the App's own sign-in can list installations, and this may be any token.
        maintained = person.maintained_ids()
        offers.found.extend(each for each in _of_the_app(github).found if each.repository.id in maintained)
        return offers
    for installation in person.installations():
        try:
            listed = person.repositories(installation.id)
        except NoAccess as error:
            offers.problems.append(f"{error} for installation {installation.id}. Check it on GitHub.")
        else:
            offers.found.extend(
                Offer(each.repository, installation.id) for each in listed if each.is_maintainer
            )
    return offers


def _not_theirs(what: str, problems: Sequence[str]) -> Forbidden:
    """The same words whether or not the repository exists."""
    mend = "The App must be installed on it, and GitHub must give you maintain or admin there."
    return Forbidden(" ".join([f"{what}.", mend, *problems]))
