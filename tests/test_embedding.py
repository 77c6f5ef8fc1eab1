"""Living inside other programs: threads, processes, signals, memory and imports."""

import gc
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import pytest
import threadpoolctl

import cluster_ext as ce
from cluster_ext._core.threads import has_openmp
from cluster_ext._inputs.options import as_workers
from tests.samples import P, R
from tests.workload import CALLS, digest, digests

# Each would run for a minute or more.
LONG_CALLS = {
    "pdist": lambda X: ce.distance.pdist(X.reshape(4000, -1), "minkowski", p=3.5),
    "cdist": lambda X: ce.distance.cdist(*[X.reshape(4000, -1)] * 2, "minkowski", p=3.5),
    "prim": lambda X: ce.hierarchy.linkage(X, "single", "canberra"),
    "chain": lambda X: ce.hierarchy.linkage(X.reshape(20_000, -1), "average", "jensenshannon"),
    "centroids": lambda X: ce.hierarchy.linkage(X, "ward"),
    "kmeans": lambda X: ce.kmeans(X, 2000, n_init=100),
}


@pytest.fixture(scope="module")
def expected():
    return digests()


@pytest.mark.parametrize("name", CALLS)
def test_the_thread_count_changes_no_bit(name, expected):
    assert {digest(name, workers) for workers in (1, 2, 7)} == {expected[name]}


def test_many_python_threads(expected):
    before = threadpoolctl.threadpool_info(), dict(os.environ)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(digest, [*CALLS] * 2)) == [*expected.values()] * 2
    assert (threadpoolctl.threadpool_info(), dict(os.environ)) == before


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_a_child_process_after_threaded_work(start, expected):
    digest("pdist", 2)
    with multiprocessing.get_context(start).Pool(1) as pool:
        assert pool.apply_async(digests).get(timeout=120) == expected
    assert digest("pdist", 2) == expected["pdist"]


def test_joblib_workers_keep_to_their_share(expected):
    with joblib.parallel_config("loky", inner_max_num_threads=1):
        calls = [joblib.delayed(as_workers)(None), joblib.delayed(digest)("chain")]
        assert joblib.Parallel(2)(calls) == [1, expected["chain"]]


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="no affinity on this system")
def test_default_workers_honour_limits():
    cores = os.sched_getaffinity(0)
    with threadpoolctl.threadpool_limits(1):
        assert as_workers(None) == 1
    with threadpoolctl.threadpool_limits(len(cores)):
        assert as_workers(None) == (len(cores) if has_openmp else 1)
        os.sched_setaffinity(0, {min(cores)})
        try:
            assert as_workers(None) == 1
        finally:
            os.sched_setaffinity(0, cores)


@pytest.mark.parametrize("name", LONG_CALLS)
def test_ctrl_c_stops_a_long_call_and_frees_its_memory(name, ctrl_c):
    """The signal comes from a Python thread, which could not run unless the GIL were released."""
    X = R(0).random((200_000, 40))
    timer = threading.Timer(0.4, os.kill, (os.getpid(), signal.SIGINT))
    tracemalloc.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            LONG_CALLS[name](X)
        gc.collect()
        assert tracemalloc.get_traced_memory()[0] < 2e7
    finally:
        timer.cancel()
        tracemalloc.stop()
    assert ce.hierarchy.linkage(P)[:, 2].tolist() == [1, 2, 4, 8]


def test_repeated_calls_hold_no_memory(expected):
    tracemalloc.start()
    try:
        digests()
        gc.collect()
        before = tracemalloc.get_traced_memory()[0]
        digests()
        for _ in range(300):
            ce.hierarchy.linkage(P, "ward"), ce.kmeans(P, 2), ce.distance.pdist(P)
        gc.collect()
        assert tracemalloc.get_traced_memory()[0] - before < 20_000
    finally:
        tracemalloc.stop()


FAILED_ALLOCATION = """
import resource, psutil, numpy as np, cluster_ext as ce
X = np.random.default_rng(0).random((40_000, 30))
small = ce.hierarchy.linkage(X[:3000], "complete")
allowed = psutil.Process().memory_info().vms + 10**8
resource.setrlimit(resource.RLIMIT_AS, (allowed, resource.RLIM_INFINITY))
try:
    ce.hierarchy.linkage(X, "complete")
except MemoryError:
    print((ce.hierarchy.linkage(X[:3000], "complete") == small).all())
"""


def output_of(code, **options):
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, **options)
    return (run.stdout + run.stderr).strip()


@pytest.mark.skipif(
    sys.platform != "linux" or "ASAN_OPTIONS" in os.environ, reason="needs a plain address space"
)
def test_a_failed_allocation_leaves_the_process_usable(child_environment):
    assert output_of(FAILED_ALLOCATION, env=child_environment) == "True"


def test_import_is_light(child_environment):
    code = (
        "import sys, cluster_ext as ce; print('scipy' in sys.modules, end=' ');"
        "ce.hierarchy.linkage([1.0]); print({'pandas', 'tqdm', 'matplotlib'} & set(sys.modules))"
    )
    assert output_of(code, env=child_environment) == "False set()"


def test_an_unbuilt_checkout_says_how_to_build(tmp_path):
    unbuilt = shutil.ignore_patterns("*.so", "__pycache__")
    shutil.copytree(Path(ce.__file__).parent, tmp_path / "cluster_ext", ignore=unbuilt)
    code = "import cluster_ext"  # -S hides any installed copy
    run = subprocess.run([sys.executable, "-S", "-c", code], cwd=tmp_path, capture_output=True)
    assert b"pip install -e ." in run.stderr


def test_global_random_state_is_untouched():
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    ce.kmeans(P, 2)
    assert (np.random.get_state()[1] == before).all()  # noqa: NPY002
