"""What the SDK costs an agent: its import, and the time that one run adds."""

import os
import subprocess
import sys
from pathlib import Path

from bench.speed import options, servers
from bench.speed.figures import finish, in_turns, require, show

RUNS = 2000
_SOURCE = Path(__file__).parents[2] / "sdk" / "src"
_AGENT = f"""
from time import perf_counter
started = perf_counter()
import upheld
imported = perf_counter()
for number in range({RUNS}):
    with upheld.run("fixer", record_keys={{"ticket": number}}) as run:
        run.add_cost(0.42)
ran = perf_counter()
assert upheld.flush(60)
print(1000 * (imported - started), 1e6 * (ran - imported) / {RUNS})
"""


def main() -> None:
    chosen = options.read(__doc__)
    with servers.upheld("sqlite") as service:
        settings = {"UPHELD_URL": service.url, "UPHELD_API_KEY": service.api_key, "PYTHONPATH": str(_SOURCE)}

        def agent() -> list[float]:
            said = subprocess.check_output([sys.executable, "-c", _AGENT], env=os.environ | settings)
            return [float(word) for word in said.split()]

        imports, overheads = zip(*in_turns(chosen.rounds, {"agent": agent})["agent"], strict=True)
        require(service.coverage()["runs"] == RUNS * (chosen.rounds + 1), "not every run arrived")
    show("SDK, import", imports, "ms")
    show("SDK, one run", overheads, "µs")
    finish()


if __name__ == "__main__":
    main()
