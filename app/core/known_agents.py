"""How well-known coding agents show themselves on GitHub. These are defaults that a team can edit."""

from typing import NamedTuple


class KnownAgent(NamedTuple):
    name: str
    title: str
    github_authors: tuple[str, ...]
    github_branch_prefixes: tuple[str, ...]


KNOWN_AGENTS = (
    KnownAgent(
        "copilot", "Copilot", ("Copilot", "copilot-swe-agent", "copilot-swe-agent[bot]"), ("copilot/",)
    ),
    KnownAgent("devin", "Devin", ("devin-ai-integration[bot]",), ("devin/",)),
    KnownAgent("jules", "Jules", ("google-labs-jules[bot]",), ()),
    KnownAgent("codex", "Codex", (), ("codex/",)),
    KnownAgent("cursor", "Cursor", ("cursor[bot]",), ("cursor/",)),
    KnownAgent("claude-code", "Claude Code", ("claude[bot]",), ("claude/",)),
    KnownAgent("openhands", "OpenHands", ("openhands-ai[bot]",), ("openhands-fix-issue-",)),
)

_BY_AUTHOR = {login.lower(): known.name for known in KNOWN_AGENTS for login in known.github_authors}
_BY_PREFIX = {prefix: known.name for known in KNOWN_AGENTS for prefix in known.github_branch_prefixes}
_PREFIXES = tuple(_BY_PREFIX)


def opened_by(author: str | None, head_ref: str) -> str | None:
    """The known agent that seems to have opened a pull request."""
    if name := _BY_AUTHOR.get((author or "").lower()):
        return name
    if (branch := head_ref.lower()).startswith(_PREFIXES):
        return next(name for prefix, name in _BY_PREFIX.items() if branch.startswith(prefix))
    return None
