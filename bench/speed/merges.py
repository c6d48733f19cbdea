"""Merges turned into labels a second by one worker with a backlog, against RQ running empty jobs."""

from contextlib import ExitStack
from functools import partial

from redis import Redis
from rq import Queue, SimpleWorker

from bench.speed import options, servers
from bench.speed.backlog import Backlog, await_labels, port_of
from bench.speed.figures import compare, finish, in_turns, require, seconds
from tests.fakes.github import FakeGitHub
from tests.harness.processes import Processes

MERGES, JOBS = 10_000, 1000


def drain_rate(backlog: Backlog, service: Processes, count: int) -> float:
    numbers = backlog.take(count)
    backlog.send_runs(service, numbers)
    with servers.workers_suspended(service):
        backlog.deliver(port_of(service), numbers)
    return count / seconds(partial(await_labels, service))


def rq_rate(client: Redis) -> float:
    queue = Queue("empty", connection=client)
    queue.enqueue_many([Queue.prepare_data("builtins.int") for _ in range(JOBS)])
    worker = SimpleWorker([queue], connection=client)
    taken = seconds(partial(worker.work, burst=True, logging_level="WARNING"))
    require(queue.finished_job_registry.count == JOBS, "RQ did not finish every job")
    client.flushdb()
    return JOBS / taken


def main() -> None:
    chosen = options.read(__doc__)
    with ExitStack() as stack:
        github = stack.enter_context(FakeGitHub())
        backlog = Backlog(chosen.cache, github)
        client = stack.enter_context(Redis.from_url(stack.enter_context(servers.redis()).redis_url))
        services = {name: stack.enter_context(servers.upheld(name, github)) for name in chosen.databases}
        backlog.connect(*services.values())
        ours = {
            name: partial(drain_rate, backlog, service, round(MERGES * chosen.share))
            for name, service in services.items()
        }
        rates = in_turns(chosen.rounds, {"rq": partial(rq_rate, client)} | ours)
    for name in services:
        compare(f"Merges into labels, {name}", rates[name], rates["rq"], "a second", at_least=4)
    finish()


if __name__ == "__main__":
    main()
