"""The fake GitHub agrees with real git and with PyGithub."""

import base64
import subprocess
from datetime import timedelta

import httpx2
import pytest
from github import Auth, GithubIntegration

from tests.fakes.github import METHODS, FakeGitHub, credentials
from tests.fakes.github.objects import git


@pytest.fixture
def fake():
    with FakeGitHub() as github:
        yield github


def token_for(repo):
    return credentials.issue(repo.github, repo.installation, timedelta(hours=1))[0]


def clone(repo, folder, token, *options):
    basic = base64.b64encode(f"x-access-token:{token}".encode()).decode()
    url = f"{repo.github.url}/{repo.full_name}.git"
    git(
        folder.parent,
        "clone",
        "-c",
        f"http.extraHeader=Authorization: Basic {basic}",
        *options,
        url,
        folder.name,
    )
    return folder


@pytest.mark.parametrize("method", METHODS)
def test_its_revert_is_the_one_that_git_makes(fake, tmp_path, method):
    shop = fake.repo("acme/shop")
    lines = [f"line {number}\n" for number in range(20)]
    shop.push({"src/cart.py": "".join(lines), "src.txt": "sorts before the folder\n"})
    pull = shop.open_pull({"src/cart.py": "".join(["first\n", *lines])}, {"src/ünï/new.py": "1\n"})
    shop.push({"src/cart.py": "".join([*lines, "last\n"])})
    pull.merge(method)
    folder = clone(shop, tmp_path / "shop", token_for(shop), "--filter=blob:none")
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
    git(folder, *identity, "revert", "--no-edit", "-m1", *reversed(pull.landed))

    ours = shop.objects.commits[shop.push_revert(pull)]

    theirs = git(folder, "log", "-1", "--format=%T%n%B").stdout.decode()
    assert theirs.strip() == f"{ours.tree}\n{ours.message}".strip()
    shop.save()
    git(shop.objects.path, "fsck", "--strict")


def test_git_needs_a_live_token(fake, tmp_path):
    shop = fake.repo("acme/shop")
    token = token_for(shop)
    fake.expire_tokens()
    with pytest.raises(subprocess.CalledProcessError):
        clone(shop, tmp_path / "shop", token)


def test_pygithub_pages_through_a_renamed_repository(fake):
    shop = fake.repo("acme/shop")
    shop.merge_many(35)
    shop.rename("store")
    options = {"base_url": fake.api_url, "api_version": "2022-11-28", "seconds_between_requests": None}
    app = GithubIntegration(auth=Auth.AppAuth(fake.app.id, fake.app.pem), **options)
    client = app.get_github_for_installation(shop.installation.id)

    pulls = client.get_repo("acme/shop").get_pulls(state="all", sort="updated")

    assert [pull.number for pull in pulls] == list(range(1, 36))


def test_an_unchanged_answer_is_free(fake):
    shop = fake.repo("acme/shop")
    headers = {"Authorization": f"token {token_for(shop)}", "X-GitHub-Api-Version": "2022-11-28"}
    url = f"{fake.api_url}/repositories/{shop.id}/activity"
    headers["If-None-Match"] = httpx2.get(url, headers=headers).headers["ETag"]
    assert httpx2.get(url, headers=headers).status_code == 304
    assert len(fake.counted_calls) == 1


def test_an_unknown_route_fails_the_test():
    with pytest.raises(AssertionError, match="/graphql"), FakeGitHub() as github:
        httpx2.post(f"{github.url}/graphql")


def test_a_history_is_imported_with_its_pull_requests(fake):
    source = fake.repo("acme/source")
    source.merge_many(2, method="merge")
    source.push({"a.py": "1\n"})
    source.merge_many(1)
    source.save()
    copy = fake.repo("acme/copy")

    pulls = copy.import_history(source.objects.path)

    assert [(pull.number, pull.head) for pull in pulls] == [
        (n, pull.head) for n, pull in source.pulls.items()
    ]
    assert copy.head == source.head
    assert pulls[0].press_revert_button().merge().number == 4
