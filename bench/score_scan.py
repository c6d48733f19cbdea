"""Scores `upheld scan` on clones, each against a file of labelled rows."""

import argparse
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def scan_command(clone: Path, head: str, landings: int) -> list[str]:
    upheld = Path(sys.executable).with_name("upheld")
    return [str(upheld), "scan", str(clone), "--branch", head, "--limit", str(landings), "--json"]


def read_rows(path: Path) -> tuple[Json, list[Json]]:
    """The first line says what to scan; each later one is a landing and a target."""
    header, *rows = map(json.loads, path.read_text().splitlines())
    return header, rows


def histories(parser: argparse.ArgumentParser, paths: list[Path]) -> list[tuple[Path, Path]]:
    if len(paths) % 2:
        parser.error("give a file of rows after each clone")
    return list(zip(paths[::2], paths[1::2], strict=True))


def score(rows: list[Json], scanned: Json) -> tuple[Counter[str], list[str]]:
    found = {(each["commit"], each["target_commit"]): each for each in scanned["reverts"]}
    by_pair = {(row["commit"], row["target_commit"]): row for row in rows}
    flagged = {commit for commit, _ in found}
    verified = {pair for pair, each in found.items() if each["status"] == "verified"}
    # A row has no target when that is older than the scanned landings.
    row_of = {pair: by_pair.get(pair) or by_pair.get((pair[0], None)) for pair in found}
    expected = {pair for pair, row in by_pair.items() if row["expect"] == "verified"}
    back_outs = {row["commit"] for row in rows if row["label"] == "back_out"}
    faults = {
        "wrongly verified": {
            pair
            for pair in verified
            if not ((row := row_of[pair]) and row["replay"] and row["expect"] in ("verified", "any"))
        },
        "not verified": expected - verified,
        "back-out missed": {(commit, None) for commit in back_outs - flagged},
        "unresolved row missed": {
            pair for pair, row in by_pair.items() if row["expect"] == "unresolved" and pair not in found
        },
        "no revert, yet flagged": {
            pair for pair in found if (row := row_of[pair]) and row["expect"] == "nothing"
        },
    }
    counts = Counter({name: len(pairs) for name, pairs in faults.items()})
    counts.update(
        landings=scanned["landings"],
        expected=len(expected),
        back_outs=len(back_outs),
        unresolved=len({commit for commit, _ in found.keys() - verified}),
    )
    notes = [
        f"  {name}: {commit[:10]} {(target or '')[:10]}"
        for name, pairs in faults.items()
        for commit, target in sorted(pairs, key=str)
    ]
    return counts, notes


def describe(name: str, counts: Counter[str]) -> str:
    verified = counts["expected"] - counts["not verified"]
    surfaced = counts["back_outs"] - counts["back-out missed"]
    landings, unresolved = counts["landings"], counts["unresolved"]
    return (
        f"{name}: {counts['wrongly verified']} wrongly verified; "
        f"{verified} of {counts['expected']} verified; "
        f"{surfaced} of {counts['back_outs']} back-outs surfaced; "
        f"{unresolved} of {landings:,} landings unresolved (1 in {landings // max(1, unresolved)}); "
        f"{counts['no revert, yet flagged']} rows flagged that are no revert"
    )


def meets_targets(counts: Counter[str]) -> bool:
    return (
        not counts["wrongly verified"]
        and counts["not verified"] <= 0.02 * counts["expected"]
        and counts["back-out missed"] <= 0.13 * counts["back_outs"]
        and counts["unresolved"] * 110 <= counts["landings"]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, metavar="CLONE ROWS")
    parser.add_argument("--verbose", action="store_true", help="list each row that was answered otherwise")
    arguments = parser.parse_args()
    pooled: Counter[str] = Counter()
    for clone, path in histories(parser, arguments.paths):
        header, rows = read_rows(path)
        output = subprocess.check_output(scan_command(clone, header["head"], header["landings"]))
        counts, notes = score(rows, json.loads(output))
        print(describe(header["repository"], counts), *(notes if arguments.verbose else []), sep="\n")
        pooled.update(counts)
    print(describe("Pooled", pooled))
    sys.exit(0 if meets_targets(pooled) else 1)


if __name__ == "__main__":
    main()
