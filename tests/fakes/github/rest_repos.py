"""REST calls about one repository, which is named by its id or by a name that it has or had."""

from datetime import UTC, datetime, timedelta

from tests.fakes.github import credentials, payloads
from tests.fakes.github.messages import Refusal, Routes
from tests.fakes.github.rest import routes

PERIOD_DAYS = {"day": 1, "week": 7, "month": 30, "quarter": 90, "year": 365}

repo_routes = Routes()


@routes(r"GET /(?:repos/([^/]+/[^/]+)|repositories/(\d+))(/.*)?")
def dispatch(call, full_name, repo_id, rest):
    github, rest = call.github, rest or ""
    handler, groups = repo_routes.find("GET", rest or "/")
    repo = github.find(full_name) if full_name else github.repos.get(int(repo_id))
    if handler is installation:
        call.as_app()
        visible = repo and repo.installation
    else:
        call.as_holder()
        visible = credentials.may_read(call.token, repo)
    if not visible:
        raise Refusal(404, "Not Found")
    call.path = f"/repositories/{repo.id}{rest}"
    if full_name and full_name.lower() != repo.full_name.lower():
        query = "".join(call.request.target.partition("?")[1:])
        raise Refusal(301, "Moved Permanently", {"Location": github.api_url + call.path + query})
    return handler(call, repo, *groups)


@repo_routes(r"GET /")
def repository(call, repo):
    return payloads.repository(repo)


@repo_routes(r"GET /installation")
def installation(call, repo):
    return payloads.installation(repo.installation)


@repo_routes(r"GET /pulls")
def pulls(call, repo):
    query = call.request.query
    state, sort = query.get("state", "open"), query.get("sort", "created")
    found = [
        pull
        for pull in repo.pulls.values()
        if state in ("all", "closed" if pull.closed_at else "open")
        and query.get("base", pull.base) == pull.base
        and query.get("head", "").lower() in ("", f"{(pull.fork or repo.owner).login}:{pull.branch}".lower())
    ]
    descending = query.get("direction", "desc" if sort == "created" else "asc") == "desc"
    found.sort(key=lambda pull: (getattr(pull, f"{sort}_at"), pull.number), reverse=descending)
    return [payloads.listed_pull(pull) for pull in call.page(found)]


@repo_routes(r"GET /pulls/(\d+)")
def pull(call, repo, number):
    if int(number) not in repo.pulls:
        raise Refusal(404, "Not Found")
    return payloads.pull(repo.pulls[int(number)])


@repo_routes(r"GET /commits/([0-9a-f]+)/pulls")
def pulls_of_commit(call, repo, prefix):
    named = [sha for sha in repo.objects.commits if sha.startswith(prefix)]
    if len(named) != 1:
        raise Refusal(422, f"No commit found for SHA: {prefix}")
    found = [
        pull
        for pull in repo.pulls.values()
        if (pull.merged_at or not pull.closed_at) and named[0] in pull.landed + pull.commits
    ]
    return [payloads.listed_pull(pull) for pull in call.page(found)]


@repo_routes(r"GET /activity")
def activity(call, repo):
    query = call.request.query
    oldest = datetime.now(UTC) - timedelta(days=PERIOD_DAYS.get(query.get("time_period"), 36500))
    found = [
        moved
        for moved in repo.activity
        if query.get("ref", moved.branch) in (moved.branch, f"refs/heads/{moved.branch}")
        and query.get("activity_type", moved.kind) == moved.kind
        and moved.at >= oldest
    ]
    found.sort(key=lambda moved: (moved.at, moved.id), reverse=query.get("direction", "desc") == "desc")
    cursors = [f"v2-{moved.id:x}" for moved in found]
    start = cursors.index(query["after"]) + 1 if "after" in query else 0
    end = start + call.per_page
    if end < len(found):
        call.links["next"] = {"after": cursors[end - 1]}
    return [payloads.activity(call.github, moved) for moved in found[start:end]]


@repo_routes(r"GET /collaborators/([^/]+)/permission")
def permission(call, repo, login):
    person = call.github.accounts.get(login.lower())
    if person is None:
        raise Refusal(404, f"{login} is not a user")
    role = repo.role_of(person)
    return {
        "permission": {"maintain": "write", "triage": "read", None: "none"}.get(role, role),
        "role_name": role or "",
        "user": payloads.account(call.github, person) | {"permissions": payloads.permissions(role)},
    }
