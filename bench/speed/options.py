"""The options that every comparison takes."""

import argparse
import compileall
from pathlib import Path

from platformdirs import user_cache_path

DATABASES = ("sqlite", "postgresql")


def read(about: str | None) -> argparse.Namespace:
    options = argparse.ArgumentParser(description=about)
    options.add_argument("--rounds", type=int, default=5, help="counted turns of each side")
    options.add_argument(
        "--share", type=float, default=1, help="of the usual load in a turn, for a quick look"
    )
    options.add_argument(
        "--cache", type=Path, default=user_cache_path("upheld-bench"), help="keeps peers and data sets"
    )
    options.add_argument("--databases", nargs="+", choices=DATABASES, default=DATABASES)
    options.add_argument("--phoenix", type=Path, help="a Python environment that has Phoenix already")
    options.add_argument(
        "--history",
        type=Path,
        action="append",
        default=[],
        metavar="CLONE",
        help="a full clone of a large repository, for `scan` and a first read; may be repeated",
    )
    chosen = options.parse_args()
    chosen.cache = chosen.cache.absolute()
    chosen.cache.mkdir(parents=True, exist_ok=True)
    # An installed package has bytecode. An editable one may not, and would be timed compiling itself.
    for package in ("app", "workers", "sdk/src"):
        compileall.compile_dir(Path(__file__).parents[2] / package, quiet=1)
    return chosen
