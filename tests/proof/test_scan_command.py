"""`upheld scan` on repositories that the real git made."""

import json
import os
import subprocess

import pytest
from click.testing import CliRunner

from app.cli.main import cli
from app.core.errors import Refusal
from app.proof.git import require_git
from tests.proof.texts import lines


class Clone:
    def __init__(self, path, *options):
        self.path = path
        self.day = 1
        path.mkdir()
        self.git("init", "-b", "main", *options)

    def git(self, *arguments, author="Ada"):
        date = f"2026-03-{self.day:02}T12:00:00Z"
        environment = {"PATH": os.environ["PATH"], "GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
        command = ["git", "-c", f"user.name={author}", "-c", "user.email=a@example.com", *arguments]
        done = subprocess.run(
            command, cwd=self.path, env=environment, capture_output=True, text=True, check=True
        )
        return done.stdout.strip()

    def commit(self, message, author="Ada", **files):
        for name, text in files.items():
            (self.path / name).write_text(text)
            self.git("add", name)
        self.git("commit", "-m", message, author=author)
        return self.git("rev-parse", "HEAD")

    def play(self):
        self.commit("Start", cart=lines("x", 30))
        self.target = self.commit(
            "Round [bold]prices\x1b[2J (#12)", "fixer[bot]", cart=lines("x", 30, _1="new")
        )
        self.commit("Go on", cart=lines("x", 30, _1="new", _25="later"))
        self.day = 3
        self.git("revert", "--no-edit", self.target)
        return self


@pytest.fixture
def clone(tmp_path):
    return Clone(tmp_path / "shop: é").play()


def run(*arguments):
    return CliRunner().invoke(cli, ["scan", *map(str, arguments)], catch_exceptions=False).stdout


def reverts(*arguments):
    return json.loads(run(*arguments, "--json"))["reverts"]


def test_json_names_the_revert_and_its_target(clone):
    found = json.loads(run(clone.path, "--json"))
    [revert] = found["reverts"]
    assert found["landings"] == 4
    assert revert.items() >= {
        ("commit", clone.git("rev-parse", "HEAD")),
        ("target_commit", clone.target),
        ("target_pr", 12),
        ("status", "verified"),
        ("kind", None),
        ("share_undone", 1.0),
        ("in_window", True),
    }


def test_options_choose_the_commits_and_the_window(clone):
    assert [reverts(clone.path, "--window-days", days)[0]["in_window"] for days in (1, 2)] == [False, True]
    assert reverts(clone.path, "--branch", "main~1") == []
    assert reverts(clone.path, "--limit", 1)[0]["target_commit"] == clone.target


def test_the_table_shows_each_authors_share_and_keeps_text_as_text(clone):
    shown = run(clone.path)
    assert "Landings: 4, from 2026-03-01 to 2026-03-03" in shown
    assert "median 2 days; 1 of 1 inside the 7-day window" in shown
    assert ["fixer[bot]", "1", "1", "100.0%", "0"] in map(str.split, shown.splitlines())
    assert "[bold]prices" in shown and "\x1b" not in shown


@pytest.mark.parametrize("packed", [False, True])
def test_nothing_is_written_and_no_configured_program_runs(clone, tmp_path, packed):
    if packed:
        clone.git("gc")
    ran = tmp_path / "ran"
    for setting in ("merge.own.driver", "diff.own.textconv", "core.fsmonitor", "core.pager", "diff.external"):
        clone.git("config", setting, f"touch {ran}")
    (clone.path / ".git/info/attributes").write_text("* merge=own diff=own\n")

    def files():
        return {path: path.stat().st_mtime_ns for path in clone.path.rglob("*")}

    before = files()
    assert reverts(clone.path)[0]["status"] == "verified"
    assert files() == before
    assert not ran.exists()


def test_a_folder_inside_a_work_tree_and_sha256_ids_work(tmp_path):
    clone = Clone(tmp_path / "shop", "--object-format=sha256").play()
    clone.git("worktree", "add", "../second")
    (tmp_path / "second/src").mkdir()
    assert reverts(tmp_path / "second/src")[0]["status"] == "verified"


def test_a_clone_that_shares_anothers_objects_works(clone, tmp_path):
    clone.git("clone", "--shared", ".", "../shared")
    assert reverts(tmp_path / "shared")[0]["status"] == "verified"


def test_a_submodule_replays(clone):
    for commit in "12":
        clone.git("update-index", "--add", "--cacheinfo", f"160000,{commit * 40},library")
        target = clone.commit(f"Use {commit}", cart=lines("x", 30, _1=commit))
    clone.commit("Go on", cart=lines("x", 30, _1="2", _25="again"))
    clone.git("update-index", "--cacheinfo", f"160000,{'1' * 40},library")
    clone.commit('Revert "Use 2"', cart=lines("x", 30, _1="1", _25="again"))
    assert (reverts(clone.path)[0]["target_commit"], reverts(clone.path)[0]["status"]) == (target, "verified")


def test_a_clone_that_lacks_files_is_scanned_without_fetching(clone, tmp_path):
    clone.git("revert", "--no-edit", clone.commit("Add more", more="more\n"))
    clone.git("config", "uploadpack.allowFilter", "true")
    clone.git("clone", "--bare", "--filter=blob:none", clone.path.as_uri(), "../thin")
    packs = set((tmp_path / "thin/objects/pack").iterdir())
    assert [each["kind"] for each in reverts(tmp_path / "thin")] == [None, "unproven"]
    assert set((tmp_path / "thin/objects/pack").iterdir()) == packs


def test_what_cannot_be_scanned_gets_a_clear_message(clone, tmp_path):
    clone.git("clone", "--depth=2", clone.path.as_uri(), "../shallow")
    (tmp_path / "plain").mkdir()
    for arguments, said in [
        ([tmp_path / "nowhere"], "is not a folder"),
        ([tmp_path / "plain"], "is not a git repository"),
        ([Clone(tmp_path / "new").path], "is an empty repository"),
        ([tmp_path / "shallow"], "git fetch --unshallow"),
        ([clone.path, "--branch", "mian"], "has no branch or commit mian"),
        ([clone.path, "--branch=--all"], "has no branch or commit --all"),
        ([clone.path, "--branch", "main:cart"], "is not a commit"),
    ]:
        with pytest.raises(Refusal, match=said):
            run(*arguments)


@pytest.mark.parametrize(("version", "said"), [("2.37.1", "2.37.1 is too old"), (None, "is not installed")])
def test_an_old_git_or_none_is_named(tmp_path, monkeypatch, version, said):
    if version:
        (tmp_path / "git").write_text(f"#!/bin/sh\necho git version {version}\n")
        (tmp_path / "git").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    require_git.cache_clear()
    with pytest.raises(Refusal, match=said):
        run(tmp_path)
