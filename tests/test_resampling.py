import _thread
import multiprocessing
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
import scipy.linalg  # noqa: F401  (its BLAS is among the settings compared)
from threadpoolctl import threadpool_info, threadpool_limits

from cluster_ext._inputs.options import as_workers
from cluster_ext._resampling import resample


def draw(index, rng):
    return index, rng.random()


def thread_limits(index=None, rng=None):
    return {as_workers(None), *(library["num_threads"] for library in threadpool_info())}


def fail_from_five(index, rng):
    if index >= 5:
        raise ZeroDivisionError(f"resample {index}")
    return index


EXPECTED = resample(draw, 300, rng=1, workers=1)


def test_each_resample_has_its_own_stream():
    assert [index for index, _ in EXPECTED] == list(range(300))
    assert len({value for _, value in EXPECTED}) == 300
    assert resample(draw, 7, rng=1) == EXPECTED[:7]
    assert resample(draw, 7, rng=2) != EXPECTED[:7]


def test_a_generator_advances_and_a_seed_sequence_does_not():
    generator, sequence = np.random.default_rng(1), np.random.SeedSequence(1)
    assert resample(draw, 3, rng=generator) == EXPECTED[:3] != resample(draw, 3, rng=generator)
    assert resample(draw, 3, rng=sequence) == resample(draw, 3, rng=sequence)


@pytest.mark.parametrize("workers", [2, 7])
def test_threads_change_nothing(workers):
    assert resample(draw, 300, rng=1, workers=workers) == EXPECTED


def test_a_process_pool_changes_nothing_and_stays_open():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert resample(draw, 300, rng=1, executor=pool) == EXPECTED
        assert resample(thread_limits, 1, executor=pool) == [{1}]


def test_dask_changes_nothing():
    distributed = pytest.importorskip("distributed")
    with distributed.Client(processes=False, n_workers=1, dashboard_address=None) as client:
        assert resample(draw, 20, rng=1, executor=client.get_executor()) == EXPECTED[:20]
        with pytest.raises(TypeError, match="get_executor"):
            resample(draw, 20, executor=client)


@pytest.mark.parametrize("workers", [1, 3])
def test_until_and_errors_follow_the_order_of_resamples(workers):
    assert resample(fail_from_five, 999, workers=workers, until=(4).__eq__) == [0, 1, 2, 3, 4]
    with pytest.raises(ZeroDivisionError, match=r"resample 5$"):
        resample(fail_from_five, 999, workers=workers)


def test_overlapping_calls_limit_threads_and_restore_them():
    first_began, second_began, first_ended = (threading.Event() for _ in range(3))

    def first(index, rng):
        first_began.set()
        second_began.wait()
        return thread_limits()

    def second(index, rng):
        second_began.set()
        first_ended.wait()
        return thread_limits()

    with ThreadPoolExecutor(2) as callers:
        before = threadpool_info()
        early = callers.submit(resample, first, 2, workers=1)
        first_began.wait()
        late = callers.submit(resample, second, 2, workers=2)
        seen = early.result()
        first_ended.set()
        assert seen == late.result() == resample(thread_limits, 2, workers=1) == [{1}, {1}]
        assert threadpool_info() == before


def test_a_callers_own_limit_is_lowered_and_restored():
    with threadpool_limits(3):
        before = threadpool_info()
        assert resample(thread_limits, 4, workers=2) == [{1}] * 4
        assert threadpool_info() == before


def test_ctrl_c_does_not_wait_for_running_resamples(ctrl_c):
    release, begun = threading.Event(), []

    def block(index, rng):
        begun.append(threading.current_thread())
        if index == 0:
            _thread.interrupt_main()
        if not release.wait(30):  # a lost interrupt then fails the test, instead of hanging it
            release.set()

    with pytest.raises(KeyboardInterrupt):
        resample(block, 10_000, workers=2)
    release.set()
    for thread in list(begun):
        thread.join()
    assert len(begun) <= 2
    assert resample(draw, 300, rng=1) == EXPECTED


def test_progress_bar(capsys):
    resample(draw, 12, progress=True, description="null")
    shown = capsys.readouterr().err
    assert "null" in shown and "12/12" in shown


def test_bad_counts_are_refused():
    with pytest.raises(ValueError, match="n_resamples must be at least 1"):
        resample(draw, 0)
