"""A process whose interpreter is stuck ends by itself."""

import subprocess
import sys

# A call through PyDLL keeps the interpreter's lock, so no other thread can run.
FREEZES = """
import ctypes, time
from workers.running.watchdog import exit_when_frozen

def stuck_in_c():
    ctypes.PyDLL(None).pause()

exit_when_frozen(1)
time.sleep(1.5)
print("outlived the limit", flush=True)
stuck_in_c()
"""


def test_only_a_frozen_process_ends_and_it_says_where_it_stood():
    ended = subprocess.run([sys.executable, "-c", FREEZES], capture_output=True, text=True, timeout=60)

    assert (ended.returncode, ended.stdout) == (1, "outlived the limit\n")
    assert "in stuck_in_c" in ended.stderr
