"""`upheld connect`: the operator picks an installation's repositories."""

import re
from collections.abc import Sequence

import click

from app.cli.common import as_operator, database, workspace_option
from app.core.errors import Invalid, NotFound
from app.core.github import FIRST_READ, Repository

_INSTALLATION = re.compile(r"(?:\S*/installations/)?([1-9][0-9]{0,17})/?")
_SHOWN = 10


@click.command(short_help="Pick an installation's repositories.")
@click.argument(
    "installation_id", help="The number that ends the address of the installation's page on GitHub."
)
@click.option(
    "--repo", multiple=True, metavar="OWNER/NAME", help="Pick only this repository. Repeat it for more."
)
@workspace_option
def connect(installation_id: str, repo: Sequence[str], workspace: str) -> None:
    """Pick an installation's repositories: all of them, or those named."""
    from datetime import UTC, datetime

    from app.facts.github.installations import connect_repositories
    from app.workspaces.github_app import github_client

    if not (match := _INSTALLATION.fullmatch(installation_id.strip())):
        raise Invalid(
            f"{installation_id!r} is not an installation id. Give the number that ends the address of the "
            "installation's page on GitHub, as in /settings/installations/12345."
        )
    db, asked_at = database(), datetime.now(UTC)
    installation = github_client(db).installation(int(match[1]))
    chosen = _choose(installation.repositories(), repo)
    with as_operator(db, workspace) as (tx, operator):
        connect_repositories(tx, operator, installation.id, chosen, asked_at)
    for repository in chosen:
        print(repository.full_name)
    click.echo(
        f"Picked {len(chosen):,}. A running worker now reads the last {FIRST_READ.days} days of each.",
        err=True,
    )


def _choose(offered: Sequence[Repository], names: Sequence[str]) -> list[Repository]:
    from app.facts.github.picking import bare_name

    by_name = {each.full_name.lower(): each for each in sorted(offered, key=lambda each: each.full_name)}
    mend = "Give the App access to it in GitHub's settings, under GitHub Apps."
    if not by_name:
        raise NotFound(f"This installation offers no repository. Choose one. {mend}")
    chosen: dict[int, Repository] = {}
    for name in names or by_name:
        if not (repository := by_name.get(name) or by_name.get(bare_name(name))):
            shown = ", ".join(list(by_name)[:_SHOWN]) + (", ..." if len(by_name) > _SHOWN else "")
            raise NotFound(f"--repo: this installation does not offer {name!r}. {mend} It offers {shown}.")
        chosen[repository.id] = repository
    return list(chosen.values())
