"""What goes wrong with a running service, and the little that a supervisor does about it."""

import os
import signal
import subprocess
import time

import sqlalchemy as sa

from app.db import runners
from app.db.tables.work import work


def worker_ids(service):
    """The process ids of the workers that are alive and have begun to work."""
    if service.workers:
        started = {worker.pid for worker in service.workers if worker.poll() is None}
    else:
        children = subprocess.run(["pgrep", "-P", str(service.web.pid)], capture_output=True).stdout
        started = set(map(int, children.split()))
    with service.db.read() as tx:
        return sorted(started & {int(name.split(":")[-2]) for name in runners.alive(tx)})


def signal_worker(service, number, choose=min):
    def working():
        # One that was still starting when the database went down has ended.
        replace_ended_workers(service)
        return worker_ids(service)

    pid = choose(service.wait_for(working))
    os.kill(pid, number)
    return pid


def kill_worker(service, choose=min):
    pid = signal_worker(service, signal.SIGKILL, choose)
    service.wait_for(lambda: pid not in worker_ids(service))
    replace_ended_workers(service)


def replace_ended_workers(service):
    service.workers = [
        worker if worker.poll() is None else service.start_worker() for worker in service.workers
    ]


def kill_web(service):
    service.web.kill()
    service.web.wait()
    service.start_web()


def crash(server, service, seconds):
    server.crash()
    time.sleep(seconds)
    server.start()
    replace_ended_workers(service)


def leased(service):
    with service.db.read() as tx:
        return tx.column(sa.select(work.c.kind).where(work.c.lease.is_not(None)))


def lapse_leases(service):
    """Spares a test the wait for a dead worker's leases."""
    with service.db.write() as tx:
        tx.run(work.update().where(work.c.lease.is_not(None)).values(due_at=tx.now))
