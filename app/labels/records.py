"""Keeps what a record's runs say of it, so that a change to one of them need not read all the others."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from operator import ge

import msgspec
import sqlalchemy as sa

from app.core.counting.buckets import EVER, WEEK, fork_of, rounded_down
from app.core.counting.slices import Voice, leading
from app.db.sql import among, as_json, given
from app.db.tables.counts import MARKS, records, shares
from app.db.transactions import Tx

Voices = Mapping[str, list[Voice]]
"""By record."""


class _Row(msgspec.Struct, gc=False):
    """A row of `records`."""

    record: str
    workspace_id: int
    first_hour: int
    last_hour: int
    fork: int
    voices: str


_read_voices = msgspec.json.Decoder(list[Voice]).decode
_NAMED = among(records.c.record, given("records"))
_STORED = sa.select(*records.c[_Row.__struct_fields__]).where(_NAMED)
_SPEAKER = shares.c["record", "hour", "agent_id", "version", "repository", "opened"]
_IN_SHARES = (
    sa.select(*_SPEAKER, *map(sa.func.max, MARKS))
    .where(among(shares.c.record, given("records")))
    .where(shares.c.hour.between(sa.bindparam("first"), sa.bindparam("last")))
    .group_by(*_SPEAKER)
)


def change_voices(
    tx: Tx, workspace_id: int, gone: Voices, come: Voices
) -> list[tuple[list[Voice], list[Voice]]]:
    """Each record's `leading` voices, before and after. `shares` must hold neither `gone` nor `come`."""
    touched = gone.keys() | come.keys()
    stored = {row[0]: _Row(*row) for row in tx.rows(_STORED, records=touched)}
    # A record with no row has one share at most, which is among those that went if any did.
    lone = _in_shares(tx, touched - stored.keys() - gone.keys(), EVER)
    lowered, weeks = _lowered({record: gone[record] for record in stored.keys() & gone.keys()}, come)
    reread = _in_shares(tx, lowered, weeks)
    sides, rows, emptied = [], [], []
    for record in touched:
        if row := stored.get(record):
            before = staying = _read_voices(row.voices)
            if record in lowered:
                staying = [voice for voice in before if voice[0] not in weeks] + reread.get(record, [])
        else:
            staying = lone.get(record, [])
            before = staying or gone.get(record, [])
        voices = staying + come.get(record, [])
        sides.append((before, after := leading(voices)))
        if row and not voices:
            emptied.append(record)
        elif (row or len(voices) > 1) and (latest := _row(record, workspace_id, voices, after, row)) != row:
            rows.append(latest)
    tx.upsert(records, rows)
    if emptied:
        tx.run(records.delete().where(_NAMED), records=emptied)
    return sides


def _lowered(gone: Voices, come: Voices) -> tuple[set[str], range]:
    """The records in which a run now says less, so that another may lead; and the weeks in which."""
    lowered, hours = set(), []
    for record, voices in gone.items():
        now = {(hour, cell): marks for hour, cell, marks in come.get(record, ())}
        for hour, cell, marks in voices:
            if (hour, cell) not in now or not all(map(ge, now[hour, cell], marks)):
                lowered.add(record)
                hours.append(rounded_down(hour, WEEK))
    return lowered, range(min(hours), max(hours) + WEEK) if hours else range(0)


def _in_shares(tx: Tx, named: Collection[str], hours: range) -> Voices:
    found: dict[str, list[Voice]] = defaultdict(list)
    for row in tx.rows(_IN_SHARES, records=named, first=hours[0], last=hours[-1]) if named else ():
        found[row[0]].append((row[1], row[2:6], row[6:]))
    return found


def _row(record: str, workspace_id: int, voices: list[Voice], lead: list[Voice], before: _Row | None) -> _Row:
    first, last = min(min(voices)[0], before.first_hour if before else EVER.stop), lead[0][0]
    return _Row(record, workspace_id, first, last, fork_of(first, last), as_json(lead))
