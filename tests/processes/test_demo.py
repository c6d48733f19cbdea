"""`make demo` gets as far as a sign-in link that works, and leaves nothing behind."""

import os
import subprocess
import sys
from pathlib import Path

import httpx2


def test_the_demo_plays_to_its_end(tmp_path):
    demo = subprocess.Popen(
        [sys.executable, "-m", "bench.demo"],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"TMPDIR": str(tmp_path)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
    )
    with demo:
        try:
            said = ""
            while "Sign in" not in said:
                line = demo.stdout.readline()
                assert line, said
                said += line
            assert "live-1: reverted, mature" in said
            assert httpx2.get(said.split()[-1]).status_code == 200
        finally:
            demo.terminate()
            demo.communicate()

    assert demo.returncode == 0
    assert list(tmp_path.iterdir()) == []
