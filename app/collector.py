"""Sets Python's garbage collector for a process that works in large batches."""

import gc

# A batch makes tens of thousands of objects that its end frees, so looking every 700 finds nothing.
_OBJECTS_BETWEEN_LOOKS = 20_000


def collect_less_often() -> None:
    """Call this once the process has started: what it holds by then is never looked at again."""
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_LOOKS)
