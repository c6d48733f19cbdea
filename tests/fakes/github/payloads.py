"""GitHub's JSON, as REST answers and webhooks spell it."""

import hashlib
from datetime import UTC, datetime

from tests.fakes.github.objects import NO_COMMIT

PUSHED_COMMITS_LISTED = 2048
ROLES = ("read", "triage", "write", "maintain", "admin")


def moment(when):
    return when and when.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def account(github, who):
    return who and {
        "login": who.login,
        "id": who.id,
        "node_id": f"U_{who.id}",
        "url": f"{github.api_url}/users/{who.login}",
        "html_url": f"{github.url}/{who.login}",
        "type": who.type,
        "site_admin": False,
    }


def app(github):
    registered = github.app
    return {
        "id": registered.id,
        "slug": registered.slug,
        "name": registered.name,
        "client_id": registered.client_id,
        "owner": account(github, registered.owner),
        "html_url": f"{github.url}/apps/{registered.slug}",
        "permissions": registered.permissions,
        "events": registered.events,
        "installations_count": sum(not each.removed for each in github.installations),
    }


def installation(installed):
    github = installed.github
    return {
        "id": installed.id,
        "app_id": github.app.id,
        "app_slug": github.app.slug,
        "account": account(github, installed.account),
        "target_id": installed.account.id,
        "target_type": installed.account.type,
        "repository_selection": "selected",
        "access_tokens_url": f"{github.api_url}/app/installations/{installed.id}/access_tokens",
        "repositories_url": f"{github.api_url}/installation/repositories",
        "html_url": f"{github.url}/settings/installations/{installed.id}",
        "permissions": github.app.permissions,
        "events": github.app.events,
        "created_at": moment(installed.created_at),
        "updated_at": moment(installed.suspended_at or installed.created_at),
        "suspended_at": moment(installed.suspended_at),
        "suspended_by": installed.suspended_at and account(github, installed.account),
    }


def repository_stub(repo):
    return {
        "id": repo.id,
        "node_id": f"R_{repo.id}",
        "name": repo.name,
        "full_name": repo.full_name,
        "private": True,
    }


def repository(repo):
    github = repo.github
    return repository_stub(repo) | {
        "owner": account(github, repo.owner),
        "description": None,
        "fork": False,
        "url": f"{github.api_url}/repos/{repo.full_name}",
        "html_url": f"{github.url}/{repo.full_name}",
        "clone_url": f"{github.url}/{repo.full_name}.git",
        "created_at": moment(repo.created_at),
        "updated_at": moment(repo.created_at),
        "pushed_at": moment(repo.pushed_at),
        "default_branch": repo.default_branch,
        "archived": False,
        "disabled": False,
        "visibility": "private",
    }


def permissions(role):
    names = ("pull", "triage", "push", "maintain", "admin")
    return {name: role is not None and rank <= ROLES.index(role) for rank, name in enumerate(names)}


def listed_pull(request):
    """A list's item: it has no `merged` and no `commits`."""
    repo, github = request.repo, request.github
    base_repo = head_repo = repository(repo)
    head_owner = request.fork or repo.owner
    if request.fork:
        fork = {"id": repo.id + request.fork.id, "full_name": f"{head_owner.login}/{repo.name}", "fork": True}
        head_repo = (
            None if request.fork_deleted else base_repo | fork | {"owner": account(github, head_owner)}
        )

    def side(owner, branch, sha, where):
        label = f"{owner.login}:{branch}"
        return {"label": label, "ref": branch, "sha": sha, "user": account(github, owner), "repo": where}

    test_merge = hashlib.sha1(f"test merge of {request.head}".encode()).hexdigest()
    return {
        "id": request.id,
        "node_id": f"PR_{request.id}",
        "number": request.number,
        "url": f"{github.api_url}/repos/{repo.full_name}/pulls/{request.number}",
        "html_url": request.html_url,
        "state": "closed" if request.closed_at else "open",
        "locked": False,
        "draft": False,
        "title": request.title,
        "body": request.body,
        "user": account(github, request.author),
        "labels": [],
        "assignees": [],
        "created_at": moment(request.created_at),
        "updated_at": moment(request.updated_at),
        "closed_at": moment(request.closed_at),
        "merged_at": moment(request.merged_at),
        "merge_commit_sha": request.merge_commit_sha if request.merged_at else test_merge,
        "head": side(head_owner, request.branch, request.head, head_repo),
        "base": side(repo.owner, request.base, request.base_sha, base_repo),
        "stack": request.stack_base and {"base": {"ref": request.stack_base}},
        "auto_merge": None,
    }


def pull(request):
    return listed_pull(request) | {"merged": request.merged_at is not None, "commits": len(request.commits)}


def push(repo, moved, arrived):
    def commit(sha):
        found = repo.objects.commits[sha]
        who, seconds, _ = found.author.rsplit(" ", 2)
        return {
            "id": sha,
            "tree_id": found.tree,
            "message": found.message.strip(),
            "timestamp": datetime.fromtimestamp(int(seconds), UTC).isoformat(),
            "author": {"name": who.partition(" <")[0]},
        }

    # Only in this event are the repository's times Unix seconds.
    seconds = {"created_at": int(repo.created_at.timestamp()), "pushed_at": int(repo.pushed_at.timestamp())}
    return {
        "ref": f"refs/heads/{moved.branch}",
        "before": moved.before,
        "after": moved.after,
        "created": moved.before == NO_COMMIT,
        "deleted": moved.after == NO_COMMIT,
        "forced": moved.kind == "force_push",
        "base_ref": None,
        "commits": [commit(sha) for sha in arrived[:PUSHED_COMMITS_LISTED]],
        "head_commit": None if moved.after == NO_COMMIT else commit(moved.after),
        "pusher": {"name": moved.actor, "email": None},
        "repository": repository(repo) | seconds,
    }


def activity(github, moved):
    return {
        "id": moved.id,
        "node_id": f"PSH_{moved.id}",
        "before": moved.before,
        "after": moved.after,
        "ref": f"refs/heads/{moved.branch}",
        "timestamp": moment(moved.at),
        "activity_type": moved.kind,
        "actor": account(github, github.user(moved.actor)),
    }
