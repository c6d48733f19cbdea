"""What the service asks of git: prove a branch, place a commit, and tell which push brought one."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing
from datetime import datetime

from app.core.errors import Unavailable
from app.core.github import Pull
from app.core.reverts.verdicts import FORCED_OFF, Verdict
from app.proof.cache import GitCache
from app.proof.carried import taken_out
from app.proof.examine import Examiner, Revert
from app.proof.force_pushes import forced_off
from app.proof.history import History
from app.proof.landings import Landing, committed_at, lands_on
from app.proof.noted import note_changes, recall_changes
from app.proof.replay import MOST_TARGETS
from app.proof.store import Store
from app.proof.targets import RECENT, Targets
from app.proof.values import BotLanding, Branch, Finding, KnownPulls, Landed, Proof, Push

_MOST_PATHS_KEPT = 100
_COMMIT_ID = re.compile(r"[0-9a-f]{4,64}")


def prove_branch(cache: GitCache, branch: Branch, pulls: KnownPulls) -> Proof:
    """Examines what landed since the last proof, and since each pull request that is to be examined again."""
    git = cache.open()
    with closing(Store(git, cache, recall_changes(git))) as store:
        if not store.obtain_commits([branch.head]):
            raise Unavailable(f"The branch {branch.name} moved while it was being read.")
        names = {name.lower() for name in branch.repository_names}
        history = History(store, branch.head, names.__contains__, pulls, branch.name)
        targets = Targets(history, counts_other_branches=branch.name == branch.default_branch)
        # One read is usually enough for what is new and for what it may revert.
        history.extend(usual := 2 * MOST_TARGETS + RECENT)
        asked = list(pulls.numbered(branch.reexamine)) if branch.reexamine else []
        new_depth, dropped = _since_last_proof(history, branch, pulls)
        landings = _down_to(history, targets, max(new_depth, _depth_of_pulls(history, asked)))
        reverts = Examiner(history, targets, landings).reverts() if landings else ()
        findings = [_finding(history, targets, branch, each) for found in reverts for each in found]
        findings += _force_pushes(history, targets, asked, dropped)
        if landings and branch.name == branch.default_branch:
            note_changes(git, store.compared(each.span for each in history.landings[:usual]))
        own = [(each, pull) for each in landings for pull in each.pulls if lands_on(pull) == branch.name]
        return Proof(
            examined=frozenset(commit.id for each in landings for commit in (*each.commits, *each.merged)),
            findings=tuple(findings),
            bot_landings=_bot_landings(own),
            present=frozenset(pull.number for _, pull in own),
        )


def locate(cache: GitCache, commit: str, heads: Iterable[str], pulls: KnownPulls) -> Landed | None:
    """The landing that holds a whole or abbreviated commit id, on the first of these heads that has it."""
    name = commit.strip().lower()
    if not _COMMIT_ID.fullmatch(name):
        return None
    with closing(Store(cache.open(), cache)) as store:
        for head in heads:
            full = store.held_commits([name]).get(name) if store.obtain_commits([head]) else None
            if full:
                history = History(store, head, lambda _: False, pulls)
                history.extend(100)
                history.reach([full])
                if landing := history.holding.get(full):
                    return landing.landed(landing.pulls)
    return None


def has_commit(cache: GitCache, commit: str) -> bool:
    """Whether the server still has a commit, on a branch or not."""
    with closing(Store(cache.open(), cache)) as store:
        return _is_commit(commit) and bool(store.obtain_commits([commit]))


def first_pushes(cache: GitCache, commits: Collection[str], pushes: Sequence[Push]) -> dict[str, int]:
    """For each commit, the index of the first push that made it reachable. Pushes come oldest first."""
    found: dict[str, int] = {}
    with closing(Store(cache.open(), cache)) as store:
        wanted = store.obtain_commits(commits)
        ends = {end for push in pushes for end in (push.before, push.after) if _is_commit(end)}
        held = store.obtain_commits(ends) if wanted else set()
        for commit in wanted:
            # A push brought the commit if its end descends from it and its start does not.
            listing = store.git.run("rev-list", "--parents", "--stdin", lines=[*held, f"^{commit}"])
            holds = _descendants(commit, listing)
            for index, push in enumerate(pushes):
                if push.after in holds and push.before not in holds:
                    found[commit] = index
                    break
    return found


def _is_commit(name: str) -> bool:
    """GitHub gives all zeros for the side of a push on which the branch does not exist."""
    return bool(_COMMIT_ID.fullmatch(name) and name.strip("0"))


def _descendants(commit: str, listing: str) -> set[str]:
    children: dict[str, list[str]] = {}
    for child, *parents in map(str.split, listing.splitlines()):
        for parent in parents:
            children.setdefault(parent, []).append(child)
    found, waiting = {commit}, [commit]
    while waiting:
        unseen = children.pop(waiting.pop(), [])
        found.update(unseen)
        waiting += unseen
    return found


def _since_last_proof(history: History, branch: Branch, pulls: KnownPulls) -> tuple[int, list[Pull]]:
    """The depth of the oldest new landing, and the pull requests that a force push may have dropped."""
    store, proved = history.store, branch.proved_head
    if proved is None:
        return _depth_at(history, branch.not_before), []
    if proved not in history.holding and not store.obtain_commits([proved]):
        return _depth_at(history, branch.not_before), list(pulls.merged_into([branch.name]))
    new = store.git.run("rev-list", branch.head, f"^{proved}").split()
    history.reach(new)
    depth = max((history.holding[commit].depth for commit in new if commit in history.holding), default=-1)
    dropped = store.git.run("rev-list", proved, f"^{branch.head}").split()
    return depth, list(pulls.merged_as(dropped)) if dropped else []


def _depth_at(history: History, moment: datetime | None) -> int:
    """The depth of the oldest landing since then. Reading on past it allows for dates out of order."""
    since = moment.timestamp() if moment else 0
    while any(each.tip.committed >= since for each in history.landings[-100:]) and history.extend():
        pass
    return max((each.depth for each in history.landings if each.tip.committed >= since), default=-1)


def _depth_of_pulls(history: History, asked: list[Pull]) -> int:
    commits = {pull.merge_commit_sha for pull in asked if pull.merge_commit_sha}
    history.reach(history.store.held_commits(commits - history.holding.keys()))
    depths = [history.holding[commit].depth for commit in commits if commit in history.holding]
    elsewhere = [
        pull.merged_at for pull in asked if pull.merged_at and pull.merge_commit_sha not in history.holding
    ]
    if elsewhere:
        # Work that landed on another branch can still be reverted on this one.
        depths.append(_depth_at(history, min(elsewhere)))
    if closed := {pull.number: pull for pull in asked if pull.closed_at and not pull.merged_at}:
        _depth_at(history, min(pull.created_at for pull in closed.values()))
        depths += [
            each.depth for each in history.landings if any(pull.number in closed for pull in each.pulls)
        ]
    return max(depths, default=-1)


def _down_to(history: History, targets: Targets, depth: int) -> list[Landing]:
    """The landings to examine, oldest first. A spread revert may have begun in an earlier sync."""
    if depth < 0:
        return []
    history.extend_to(depth + 1 + MOST_TARGETS + RECENT)
    for earlier in history.before(history.landings[depth], MOST_TARGETS):
        if not (earlier.is_pushed_commit and targets.statements(earlier)):
            break
        depth = earlier.depth
    return history.landings[depth::-1]


def _finding(history: History, targets: Targets, branch: Branch, revert: Revert) -> Finding:
    landing, target, verdict = revert.landing, revert.target, revert.verdict
    counted = targets.counted(target) if target else []
    carried: tuple[int, ...] = ()
    if target and counted and verdict.share_undone:
        carried = taken_out(
            history, targets, landing, target, verdict.share_undone == 1, branch.default_branch
        )
    landed = target.landed(counted) if target else None
    return _stated(landing.landed(landing.pulls), landed, verdict, revert.names_target, carried)


def _force_pushes(
    history: History, targets: Targets, asked: list[Pull], dropped: list[Pull]
) -> Iterator[Finding]:
    """A commit that the server lacks may be yet to come. It counts as lost only if the branch was rewound."""
    store = history.store
    suspects = {
        pull.number: (pull, commit)
        for pull in (*asked, *dropped)
        if (commit := pull.merge_commit_sha) and lands_on(pull) == history.branch
        if commit not in history.holding
    }
    held = store.obtain_doubtful([commit for _, (_, commit) in sorted(suspects.items(), reverse=True)])
    rewound = {pull.number for pull in dropped}
    pulls = [
        pull
        for pull, commit in suspects.values()
        if (not store.is_ancestor(commit, history.head) if commit in held else pull.number in rewound)
    ]
    head = history.landings[0].landed([])
    for pull, landing in forced_off(history, targets, pulls) if pulls else ():
        commit = pull.merge_commit_sha or ""
        lost = Landed(commit, (commit,), pull.merged_at or pull.updated_at, pull.title, (pull.number,))
        yield _stated(head, landing.landed([pull]) if landing else lost, FORCED_OFF, True, ())


def _stated(
    revert: Landed, target: Landed | None, verdict: Verdict, names_target: bool, carried: tuple[int, ...]
) -> Finding:
    paths = verdict.leftover_paths[:_MOST_PATHS_KEPT]
    return Finding(
        revert, target, verdict.kind, names_target, verdict.share_undone, paths, verdict.reason, carried
    )


def _bot_landings(own: list[tuple[Landing, Pull]]) -> tuple[BotLanding, ...]:
    return tuple(
        BotLanding(pull.number, landing.tip.id, committed_at(landing.tip))
        for landing, pull in own
        if not pull.merged_at
    )
