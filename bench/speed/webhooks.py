"""Webhooks checked, committed and answered a second, against Probot with BullMQ at `appendfsync always`."""

from contextlib import ExitStack, nullcontext
from functools import partial
from typing import NamedTuple

from redis import Redis

from bench.speed import options, servers
from bench.speed.backlog import Backlog, await_labels, port_of
from bench.speed.figures import compare, finish, in_turns, require, seconds, show
from tests.fakes.github import FakeGitHub
from tests.harness.processes import Processes

COUNT = 20_000
TARGETS = {"sqlite": 2, "postgresql": 1.5}
_DURABLE = ("--appendonly", "yes", "--appendfsync", "always", "--auto-aof-rewrite-percentage", "0")


class Turn(NamedTuple):
    rate: float
    cpu_us: float
    label_rate: float = 0
    """From the first webhook to the last label."""


def upheld_turn(backlog: Backlog, service: Processes, count: int, *, suspended: bool) -> Turn:
    numbers, web = backlog.take(count), servers.web_of(service)
    backlog.send_runs(service, numbers)
    with servers.workers_suspended(service) if suspended else nullcontext():
        before = servers.cpu_seconds(web)
        rate = backlog.deliver(port_of(service), numbers)
        cpu = servers.cpu_seconds(web) - before
    rest = seconds(partial(await_labels, service))
    return Turn(rate, cpu / count * 1e6, count / (count / rate + rest))


def probot_turn(backlog: Backlog, probot: servers.Server, queue: servers.Server, count: int) -> Turn:
    before = servers.cpu_seconds(probot.process)
    rate = backlog.deliver(probot.port, backlog.take(count), accepted=200)
    cpu = servers.cpu_seconds(probot.process) - before
    with Redis(port=queue.port, host="127.0.0.1") as client:
        require(client.llen("bull:events:wait") == count, "Probot did not queue every event")
        client.delete("bull:events:wait", *client.keys("bull:events:[0-9]*"))
    return Turn(rate, cpu / count * 1e6)


def main() -> None:
    chosen = options.read(__doc__)
    count = round(COUNT * chosen.share)
    with ExitStack() as stack:
        github = stack.enter_context(FakeGitHub())
        backlog = Backlog(chosen.cache, github)
        queue = stack.enter_context(servers.redis(*_DURABLE))
        probot = stack.enter_context(servers.probot(chosen.cache, github, queue))
        services = {name: stack.enter_context(servers.upheld(name, github)) for name in chosen.databases}
        backlog.connect(*services.values())
        peer = {"probot": partial(probot_turn, backlog, probot, queue, count)}
        for state in ("suspended", "running"):
            ours = {
                name: partial(upheld_turn, backlog, service, count, suspended=state == "suspended")
                for name, service in services.items()
            }
            turns = in_turns(chosen.rounds, peer | ours)
            rates, cpus, labeled = (
                {name: [turn[field] for turn in turns[name]] for name in turns} for field in (0, 1, 2)
            )
            for name in services:
                what, target = (
                    f"Webhooks, {name}, worker {state}",
                    TARGETS[name] if state == "suspended" else None,
                )
                compare(what, rates[name], rates["probot"], "a second", at_least=target)
                compare("  the web process's CPU time for one", cpus[name], cpus["probot"], "µs")
                show("  answered and labeled", labeled[name], "a second")
        for name, service in services.items():
            web, alone = servers.web_of(service), [servers.peak_mb(probot.process)]
            compare(
                f"Peak memory, {name}, web against Probot", [servers.peak_mb(web)], alone, "MB", at_most=1
            )
            compare("  with the worker", [servers.peak_mb(web, *servers.workers_of(service))], alone, "MB")
    finish()


if __name__ == "__main__":
    main()
