"""The `race` fixture, and the table of ratios that ends a run."""

import time
import timeit
from collections.abc import Callable
from typing import Any

import pytest

from bench.measure import SLOW_SECONDS, Run, run_once

ROWS: list[str] = []
_BRIEF_SECONDS, _TURNS = 0.05, 8


def _format(seconds: float) -> str:
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{seconds * scale:.3g} {unit}"


def _warm(call: Callable[[], Any], first: Run) -> Run:
    """A first run can be mostly imports and page faults, so it is a poor guide to the rest."""
    return run_once(call) if first.seconds < 1 else first


def _best_in_turns(calls: list[Callable[[], Any]], seconds: float) -> list[float]:
    """All of a brief call's rounds can fall in one slow spell of the machine. Turns share those."""
    rounds, number = Run(None, seconds, 0).repeats()
    turns = [
        [min(timeit.repeat(call, repeat=rounds, number=number)) / number for call in calls]
        for _ in range(_TURNS)
    ]
    return [min(times) for times in zip(*turns, strict=True)]


@pytest.fixture
def race(benchmark: Any, request: pytest.FixtureRequest) -> Callable[..., None]:
    """Time our call beside each peer's, after `check(our result, peer's result)` has passed.

    With no peers, `check` gets our result alone. `target` is the least ratio to the fastest peer
    that we aim for: a miss shows in the table, and fails nothing.
    """

    def run(
        ours: Callable[[], Any],
        peers: dict[str, Callable[[], Any]],
        check: Callable[..., Any],
        target: float | None = None,
    ) -> None:
        mine, rivals = run_once(ours), []
        if not peers:
            check(mine.result)
        for name, peer in peers.items():
            theirs = run_once(peer)
            check(mine.result, theirs.result)
            times = [theirs.seconds]
            if theirs.seconds < SLOW_SECONDS:
                rounds, calls = _warm(peer, theirs).repeats()
                times += [t / calls for t in timeit.repeat(peer, repeat=rounds, number=calls)]
            rivals.append((min(times), name, theirs.megabytes))
            del theirs  # so that our runs can reuse its pages, as its own did
        time.sleep(0.1)  # the peers' idle threads spin for a while
        rounds, calls = _warm(ours, mine).repeats()
        benchmark.pedantic(ours, rounds=rounds, iterations=calls)
        seconds = min(mine.seconds, benchmark.stats["min"])
        if target and rivals and min(rivals)[0] < _BRIEF_SECONDS:
            best, name, megabytes = min(rivals)
            ours_again, theirs_again = _best_in_turns([ours, peers[name]], best)
            seconds, rivals = min(seconds, ours_again), [(min(best, theirs_again), name, megabytes)]
        cells = [request.node.name.removeprefix("test_"), _format(seconds), "", "", "", ""]
        memory = f"{mine.megabytes:.0f}"
        if rivals:
            best, name, megabytes = min(rivals)
            verdict = (
                "" if target is None else f"{target:g}×{' missed' * (best / seconds < target)}"
            )
            cells[2:] = name, _format(best), f"{best / seconds:.1f}×", verdict
            memory += f" / {megabytes:.0f}"
            benchmark.extra_info.update(peer=name, peer_seconds=best, peer_megabytes=megabytes)
        benchmark.extra_info.update(megabytes=mine.megabytes)
        ROWS.append(f"| {' | '.join(cells)} | {memory} |")

    return run


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter: Any) -> None:
    header = "| Case | Ours | Fastest peer | Its time | Ratio | Target | Peak MB, ours / peer |"
    for line in ["", header, "|---" * 7 + "|", *ROWS]:
        terminalreporter.write_line(line)
