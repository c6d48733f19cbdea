"""A clock that stands still until it is moved."""

from datetime import UTC, datetime, timedelta

import time_machine

START = datetime(2026, 3, 2, 12, tzinfo=UTC)


class Clock:
    def __enter__(self):
        # Given a datetime, time-machine would also set the process's time zone.
        self._travel = time_machine.travel(START.timestamp(), tick=False)
        self._traveller = self._travel.start()
        return self

    def __exit__(self, *_):
        self._travel.stop()

    @property
    def now(self):
        return datetime.now(UTC)

    def advance(self, **span):
        """Takes `timedelta`'s arguments."""
        self.move_to(self.now + timedelta(**span))

    def move_to(self, when):
        self._traveller.move_to(when.timestamp())
