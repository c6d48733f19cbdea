"""The git cache: what it fetches, what it keeps out, and how it heals."""

import base64
import shutil
import socket
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from app.core.errors import Unavailable
from app.proof import cache as cache_module
from app.proof.branch import prove_branch
from app.proof.values import Branch
from tests.fakes.github import GIT
from tests.proof.conftest import Prover
from tests.proof.texts import lines


@pytest.fixture
def reverted(shop):
    """Its replay needs twenty files."""
    names = [f"f{index}.py" for index in range(20)]
    shop.push({**{name: lines(name, 30) for name in names}, "untouched.bin": b"\0" * 999})
    pull = shop.open_pull({name: lines(name, 30, _1="new") for name in names}).merge()
    shop.push({name: lines(name, 30, _1="new", _25="later") for name in names})
    shop.push_revert(pull)
    return {pull.number: "verified"}


def folder_of(prover):
    return prover.root / f"{prover.repo.id}.git"


def test_files_come_in_batches_and_only_when_needed(shop, prover, reverted):
    requests = shop.github.faults.before(f"POST .*{GIT}", lambda: None, times=None)
    assert prover.verdicts() == reverted
    assert requests.hits <= 12
    command = ["git", "-C", folder_of(prover), "cat-file", "--batch-all-objects", "--batch-check"]
    assert " blob 999\n" not in subprocess.check_output(command, text=True)


def test_a_plain_file_server_sets_off_no_endless_chain_of_fetches(shop, tmp_path, monkeypatch):
    monkeypatch.setattr(cache_module, "_FETCH_SECONDS", 20)
    shop.save()
    subprocess.run(["git", "-C", shop.objects.path, "update-server-info"], check=True)
    files = partial(SimpleHTTPRequestHandler, directory=shop.objects.path)
    with ThreadingHTTPServer(("127.0.0.1", 0), files) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        try:
            with cache_module.GitCache(tmp_path, shop.id, url, lambda: "token") as cache:
                assert cache.fetch(["main"]) == {"main": shop.head}
        finally:
            server.shutdown()


def test_no_token_or_address_is_written_to_disk(shop, prover, reverted):
    token = prover.token()
    prover.token = lambda: token
    prover.prove()
    secrets = [token.encode(), base64.b64encode(f"x-access-token:{token}".encode()), shop.github.url.encode()]
    for path in prover.root.rglob("*"):
        assert path.is_dir() or not any(secret in path.read_bytes() for secret in secrets), path


def test_each_call_asks_for_a_token_again(shop, prover, reverted):
    issue = prover.token

    def only_the_newest_works():
        shop.github.expire_tokens()
        return issue()

    prover.token = only_the_newest_works
    assert prover.verdicts() == reverted


def test_the_users_git_settings_are_not_inherited(prover, reverted, tmp_path, monkeypatch):
    (tmp_path / ".gitconfig").write_text('[url "broken://"]\ninsteadOf = http://\n')
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / ".gitconfig"))
    monkeypatch.setenv("GIT_OBJECT_DIRECTORY", str(tmp_path / "nowhere"))
    assert prover.verdicts() == reverted


def test_the_proxy_setting_is_inherited(shop, prover, monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(cache_module, "_LIST_SECONDS", 1)
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.getsockname()[1]}")
        with pytest.raises(Unavailable), prover.cache() as cache:
            cache.remote_heads()
        proxy.settimeout(1)
        with proxy.accept()[0] as connection:
            assert connection.recv(100).startswith(f"GET {shop.github.url}/".encode())


@pytest.mark.parametrize("status", [401, 404, 502, None])
def test_an_outage_in_mid_proof_is_no_verdict_and_keeps_the_cache(shop, prover, reverted, status):
    faults = shop.github.faults
    with pytest.raises(Unavailable), prover.cache() as cache:
        head = cache.fetch(["main"])["main"]
        faults.fail(GIT, status, times=None) if status else faults.hang_up(GIT, times=None)
        prove_branch(cache, Branch("main", head, "main", []), prover.pulls())
    assert list(folder_of(prover).glob("objects/pack/*.pack"))
    faults.clear()
    assert prover.verdicts() == reverted


def test_a_server_that_stalls_is_given_up_on(shop, prover, monkeypatch):
    monkeypatch.setattr(cache_module, "_LIST_SECONDS", 0.2)
    shop.github.faults.stall(GIT)
    with pytest.raises(Unavailable, match="took more than"), prover.cache() as cache:
        cache.remote_heads()


def overwrite(pattern, keep=0.0):
    def damage(folder):
        for path in folder.glob(pattern):
            content = path.read_bytes()
            path.unlink()
            path.write_bytes(content[: int(len(content) * keep)].ljust(len(content), b"?"))

    return damage


def leave_locks(folder):
    for ref in list(folder.glob("refs/held/*")):
        ref.with_suffix(".lock").touch()


@pytest.mark.parametrize(
    "damage",
    [
        shutil.rmtree,
        lambda folder: shutil.rmtree(folder / "objects"),
        overwrite("objects/pack/*.pack", keep=0.5),
        overwrite("objects/pack/*.idx"),
        overwrite("config"),
        overwrite("HEAD"),
        overwrite("refs/held/*"),
        overwrite("upheld-changes", keep=0.9),
        leave_locks,
    ],
    ids=["deleted", "no objects", "packs", "indexes", "config", "HEAD", "refs", "note", "stale lock"],
)
def test_a_damaged_cache_heals_by_the_next_try(shop, prover, reverted, damage):
    prover.prove()
    damage(folder_of(prover))
    shop.push({"z.py": "z = 1\n"})
    try:
        found = prover.verdicts()
    except Unavailable:
        found = prover.verdicts()
    assert found == reverted


def test_a_cache_has_one_user_at_a_time_and_a_stalled_one_holds_up_nobody(prover, reverted, monkeypatch):
    monkeypatch.setattr(cache_module, "_LOCK_SECONDS", 0)
    with prover.cache():
        assert prover.verdicts() == reverted
        assert not folder_of(prover).exists()
        with prover.cache(), pytest.raises(Unavailable, match="Other workers"), prover.cache():
            pass


def test_the_least_used_cache_is_dropped_first(shop, prover):
    github = shop.github
    others = [Prover(github.repo(f"acme/other-{github.next_id()}"), prover.root) for _ in range(2)]
    for each in (prover, others[0], prover):
        with each.cache() as cache:
            cache.fetch(["main"])
    room_for_two = int((folder_of(prover) / "upheld-size").read_text()) * 2.5
    with others[1].cache(most_bytes=room_for_two) as cache:
        cache.fetch(["main"])
    assert [folder_of(each).exists() for each in (prover, *others)] == [True, False, True]


def test_many_packs_are_joined(shop, prover, reverted, monkeypatch):
    monkeypatch.setattr(cache_module, "_MOST_PACKS", 1)
    prover.prove()
    assert len(list(folder_of(prover).glob("objects/pack/*.pack"))) == 1
    assert prover.verdicts() == reverted


def test_branches_may_come_and_go_under_clashing_names(shop, prover):
    shop.create_branch("gh-readonly-queue/main/pr-1")
    shop.create_branch("fix")
    with prover.cache() as cache:
        assert cache.remote_heads().keys() == {"main", "fix"}
        assert cache.fetch(["fix"]) == {"fix": shop.head}
        shop.delete_branch("fix")
        head = shop.checkout().commit({"a.py": "a = 1\n"}).push("fix/ünï")
        assert cache.fetch(["fix", "fix/ünï"]) == {"fix/ünï": head}
