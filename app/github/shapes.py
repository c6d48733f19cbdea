"""The few fields of GitHub's JSON that Upheld reads, in webhooks and REST replies alike."""

import json
from datetime import UTC, datetime
from typing import Annotated, TypeVar

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from app.core.github import Pull, Repository

T = TypeVar("T")
Id = Annotated[int, Meta(ge=0, le=2**63 - 1)]
Time = Annotated[datetime, Meta(tz=True)]

_LONG_AGO = datetime(1970, 1, 1, tzinfo=UTC)


class Shape(Struct, omit_defaults=True, gc=False):
    pass


class Identified(Shape):
    id: Id | None = None


class Author(Shape):
    login: str | None = None


class Branch(Shape):
    ref: str = ""
    sha: str | None = None
    repo: Identified | UnsetType | None = UNSET

    def is_outside(self, repository_id: int) -> bool:
        return isinstance(self.repo, Identified) and self.repo.id not in (None, repository_id)


class Stack(Shape):
    base: Branch | None = None


class PullJson(Shape):
    number: Annotated[int, Meta(ge=1, le=2**31 - 1)]
    title: str | None = None
    body: str | None = None
    user: Author | None = None
    head: Branch = msgspec.field(default_factory=Branch)
    base: Branch = msgspec.field(default_factory=Branch)
    stack: Stack | None = None
    created_at: Time | None = None
    updated_at: Time | None = None
    closed_at: Time | None = None
    merged_at: Time | None = None
    merge_commit_sha: str | None = None

    def plain(self, repository_id: int) -> Pull:
        updated_at = self.updated_at or self.merged_at or self.closed_at or self.created_at or _LONG_AGO
        closed_at = self.closed_at or self.merged_at
        return Pull(
            number=self.number,
            title=_storable(self.title),
            body=_storable(self.body),
            author=(_storable(self.user.login) or None) if self.user else None,
            head_ref=_storable(self.head.ref),
            head_sha=_storable(self.head.sha),
            # A fork that is gone leaves `repo` null.
            from_fork=self.head.repo is None or self.head.is_outside(repository_id),
            base_ref=_storable(self.base.ref),
            created_at=(self.created_at or updated_at).astimezone(UTC),
            updated_at=updated_at.astimezone(UTC),
            closed_at=closed_at and closed_at.astimezone(UTC),
            merged_at=self.merged_at and self.merged_at.astimezone(UTC),
            merge_commit_sha=(_storable(self.merge_commit_sha) or None) if self.merged_at else None,
            base_sha=_storable(self.base.sha) or None,
            stack_base_ref=_storable(self.stack.base.ref) or None if self.stack and self.stack.base else None,
        )


class Permissions(Shape):
    admin: bool = False
    maintain: bool = False


class RepositoryJson(Shape):
    id: Id
    full_name: str
    owner: Identified | None = None
    default_branch: str | None = None
    created_at: Time | None = None
    clone_url: str | None = None
    permissions: Permissions | None = None

    def plain(self) -> Repository:
        return Repository(
            id=self.id,
            full_name=self.full_name,
            owner_id=self.owner.id if self.owner else None,
            default_branch=self.default_branch,
            created_at=self.created_at and self.created_at.astimezone(UTC),
        )


class RepositoriesJson(Shape):
    repositories: list[RepositoryJson]


def read(decoder: msgspec.json.Decoder[T], body: bytes | str) -> T:
    """Decodes `body`, or raises ValueError."""
    try:
        try:
            return decoder.decode(body)
        except msgspec.ValidationError:
            raise
        except msgspec.DecodeError:
            # Text cut in the middle of an emoji leaves half a surrogate pair, which msgspec refuses.
            return decoder.decode(json.dumps(json.loads(body), ensure_ascii=False).encode(errors="replace"))
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(str(error)) from None


def _storable(text: str | None) -> str:
    return text.replace("\0", "\ufffd") if text else ""
