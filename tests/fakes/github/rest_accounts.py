"""REST calls about the App, its installations and people."""

from tests.fakes.github import credentials, payloads
from tests.fakes.github.accounts import Account, Installation
from tests.fakes.github.messages import Refusal, as_json
from tests.fakes.github.rest import routes


def _installations(github):
    return [each for each in github.installations if not each.removed]


def _installation(github, installation_id):
    for each in _installations(github):
        if each.id == int(installation_id):
            return each
    raise Refusal(404, "Not Found")


@routes(r"GET /app")
def app(call):
    call.as_app()
    return payloads.app(call.github)


@routes(r"GET /app/hook/config")
def hook(call):
    call.as_app()
    registered = call.github.app
    if registered.webhook_url is None:
        raise Refusal(404, "Not Found")
    secret = {"secret": "********"} if registered.webhook_secret else {}
    return {"url": registered.webhook_url, "content_type": "json", "insecure_ssl": "0"} | secret


@routes(r"GET /app/installations")
def installations(call):
    call.as_app()
    return [payloads.installation(each) for each in call.page(_installations(call.github))]


@routes(r"GET /app/installations/(\d+)")
def installation(call, installation_id):
    call.as_app()
    return payloads.installation(_installation(call.github, installation_id))


@routes(r"POST /app/installations/(\d+)/access_tokens")
def access_token(call, installation_id):
    call.as_app()
    github = call.github
    installed = _installation(github, installation_id)
    credentials.check_not_suspended(installed)
    narrowed = call.request.fields.get("repository_ids")
    if not set(narrowed or []) <= {repo.id for repo in installed.repos}:
        raise Refusal(422, "There is at least one repository that does not exist or is not accessible.")
    text, expires_at = credentials.issue(github, installed, github.token_lifetime, narrowed)
    granted = {"permissions": github.app.permissions, "repository_selection": "selected"}
    return as_json({"token": text, "expires_at": payloads.moment(expires_at)} | granted, 201)


@routes(r"GET /installation/repositories")
def installation_repositories(call):
    repos = [repo for repo in call.as_holder(Installation).repos if credentials.may_read(call.token, repo)]
    listed = [payloads.repository(repo) for repo in call.page(repos)]
    return {"total_count": len(repos), "repository_selection": "selected", "repositories": listed}


@routes(r"POST /app-manifests/([^/]+)/conversions")
def conversion(call, code):
    if call.github.codes.pop(("manifest", code), None) is None:
        raise Refusal(404, "Not Found")
    secrets = {name: getattr(call.github.app, name) for name in ("pem", "client_secret", "webhook_secret")}
    return as_json(payloads.app(call.github) | secrets, 201)


@routes(r"GET /users/([^/]+)")
def named_user(call, login):
    if credentials.presented(call.request):
        call.as_holder()
    if login.lower() not in call.github.accounts:
        raise Refusal(404, "Not Found")
    return payloads.account(call.github, call.github.accounts[login.lower()]) | {"name": None}


@routes(r"GET /user")
def user(call):
    return payloads.account(call.github, call.as_holder(Account)) | {"name": None}


@routes(r"GET /user/installations")
def user_installations(call):
    person = call.as_holder(Account)
    found = [each for each in _installations(call.github) if any(repo.role_of(person) for repo in each.repos)]
    return {
        "total_count": len(found),
        "installations": [payloads.installation(each) for each in call.page(found)],
    }


@routes(r"GET /user/installations/(\d+)/repositories")
def user_repositories(call, installation_id):
    person = call.as_holder(Account)
    repos = [repo for repo in _installation(call.github, installation_id).repos if repo.role_of(person)]
    if not repos:
        raise Refusal(404, "Not Found")
    listed = [
        payloads.repository(repo) | {"permissions": payloads.permissions(repo.role_of(person))}
        for repo in call.page(repos)
    ]
    return {"total_count": len(repos), "repositories": listed}


@routes(r"GET /user/repos")
def own_repositories(call):
    person = call.as_holder(Account)
    repos = [repo for repo in call.github.repos.values() if repo.role_of(person) and not repo.deleted]
    return [
        payloads.repository(repo) | {"permissions": payloads.permissions(repo.role_of(person))}
        for repo in call.page(repos)
    ]
