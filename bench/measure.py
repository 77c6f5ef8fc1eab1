"""The time and peak memory of one call. Memory is read from Linux's /proc."""

import ctypes
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

# A call this slow is not worth repeating. A quicker one can be half page faults, at first.
SLOW_SECONDS = 4.5


class Run(NamedTuple):
    result: Any
    seconds: float
    megabytes: float  # peak resident memory above the level before the call

    def repeats(self) -> tuple[int, int]:
        """Rounds, and calls per round, that take about 0.3 seconds more; or three rounds."""
        calls = max(1, int(0.002 / self.seconds))
        least = 3 if self.seconds < SLOW_SECONDS else 1
        return max(least, min(50, int(0.3 / (calls * self.seconds)))), calls


def _peak_megabytes() -> float:
    match = re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())
    return int(match[1]) * 1024 / 1e6


def run_once(call: Callable[[], Any]) -> Run:
    ctypes.CDLL(None).malloc_trim(0)  # or freed pages would be reused unseen
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before, start = _peak_megabytes(), time.perf_counter()
    result = call()
    return Run(result, time.perf_counter() - start, _peak_megabytes() - before)
