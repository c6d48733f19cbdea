"""Runs every comparison, each in a process of its own. `python -m bench.speed.NAME` runs one."""

import subprocess
import sys

from bench.speed import options

COMPARISONS = ("webhooks", "merges", "spans", "scan", "syncs", "memory", "sdk", "scale")

options.read(f"{__doc__} The names are {', '.join(COMPARISONS)}.")
failed = [
    name
    for name in COMPARISONS
    if subprocess.run([sys.executable, "-m", f"bench.speed.{name}", *sys.argv[1:]], check=False).returncode
]
sys.exit(f"Missed a target, or could not be run: {', '.join(failed)}" if failed else 0)
