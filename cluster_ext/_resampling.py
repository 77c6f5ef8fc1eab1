"""The one engine behind Monte Carlo tests, the gap statistic, replication and simulation studies.

Resample i draws from its own generator, which depends only on the seed and on i, and it runs on
one thread. So neither the thread count nor the executor can change a result.
"""

import threading
from collections.abc import Callable, Generator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from copy import deepcopy

import numpy as np
lazy from tqdm.auto import tqdm

from ._inputs.options import Seed, as_count, as_workers
from ._inputs.seeds import as_generator
from ._interruptible import result_of
from ._thread_limits import one_thread

type Task[T] = Callable[[int, np.random.Generator], T]

_BATCHES_PER_THREAD = 32  # enough to even out the load and to move a progress bar
_BATCHES_PER_EXECUTOR = 128  # each may carry a pickled copy of the task's data


def resample[T](
    task: Task[T],
    n_resamples: int,
    *,
    rng: Seed = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: bool = False,
    description: str = "resamples",
    until: Callable[[T], bool] | None = None,
) -> list[T]:
    """``[task(i, generator_i) for i in range(n_resamples)]``, in parallel.

    Parameters
    ----------
    task : callable
        For a process pool it must pickle: a module's function, or a `functools.partial` of one.
        While it runs, BLAS has one thread and ``workers=None`` means one thread.
    n_resamples : int
    rng : seed or Generator, optional
    workers : int, optional
        Threads, where no executor is given.
    executor : concurrent.futures.Executor, optional
        Runs the tasks, and is left open. For Dask, pass ``client.get_executor()``.
    progress : bool
        Show a bar, labelled `description`.
    until : callable, optional
        Sees each result in order, in the calling thread. Once it returns true, the list ends
        with that result.

    Examples
    --------
    >>> def throw(index, rng):
    ...     return int(rng.integers(1, 7))
    >>> resample(throw, 50, rng=0, workers=1) == resample(throw, 50, rng=0, workers=3)
    True
    """
    indices = range(as_count(n_resamples, "n_resamples"))
    threads = min(as_workers(workers), len(indices))
    if executor is not None and not isinstance(executor, Executor):
        raise TypeError(
            f"executor must be a concurrent.futures.Executor, got {executor!r}. "
            "For a Dask client, pass client.get_executor()"
        )
    entropy = as_generator(rng).integers(2**32, size=4).tolist()
    if executor is not None:
        stream = _on_executor(
            executor, _Shipped(task), entropy, indices, _BATCHES_PER_EXECUTOR, None
        )
    elif threads > 1:
        stream = _on_threads(threads, task, entropy, indices)
    else:
        stream = _in_turn(task, entropy, indices, None)

    results = []
    with ExitStack() as stack:
        stack.enter_context(closing(stream))
        if progress:
            bar = stack.enter_context(tqdm(total=len(indices), desc=description))
        for result in stream:
            results.append(result)
            if progress:
                bar.update()
            if until is not None and until(result):
                break
    return results


class _Shipped[T]:
    """A task that is copied once unpickled: Dask leaves arrays unaligned, which kernels forbid."""

    def __init__(self, task: Task[T]) -> None:
        self.task = task

    def __call__(self, index: int, rng: np.random.Generator) -> T:
        return self.task(index, rng)

    def __setstate__(self, state: dict[str, Task[T]]) -> None:
        self.task = deepcopy(state["task"])


def _in_turn[T](
    task: Task[T], entropy: list[int], indices: range, abandoned: threading.Event | None
) -> Generator[T]:
    with one_thread():
        for index in indices:
            if abandoned is not None and abandoned.is_set():
                return
            seed = np.random.SeedSequence(entropy, spawn_key=(index,))
            yield task(index, np.random.default_rng(seed))


def _run_batch[T](
    task: Task[T], entropy: list[int], indices: range, abandoned: threading.Event | None
) -> tuple[list[T], Exception | None]:
    """The results up to the first error, which counts only if the caller reads that far."""
    results: list[T] = []
    try:
        results.extend(_in_turn(task, entropy, indices, abandoned))
    except Exception as error:
        if not results:
            raise
        return results, error
    return results, None


def _on_executor[T](
    executor: Executor,
    task: Task[T],
    entropy: list[int],
    indices: range,
    n_batches: int,
    abandoned: threading.Event | None,
) -> Generator[T]:
    size = -(-len(indices) // n_batches)
    futures: list[Future] = []
    try:
        for start in indices[::size]:
            batch = indices[start : start + size]
            futures.append(executor.submit(_run_batch, task, entropy, batch, abandoned))
        for future in futures:
            results, error = result_of(future)
            yield from results
            if error is not None:
                raise error
    finally:
        for future in reversed(futures):
            future.cancel()


def _on_threads[T](threads: int, task: Task[T], entropy: list[int], indices: range) -> Generator[T]:
    pool, abandoned = ThreadPoolExecutor(threads, "cluster_ext"), threading.Event()
    interrupted = False
    try:
        n_batches = _BATCHES_PER_THREAD * threads
        with one_thread():  # a caller's own threadpoolctl block binds every other thread
            yield from _on_executor(pool, task, entropy, indices, n_batches, abandoned)
    except KeyboardInterrupt:
        interrupted = True  # return at once; each thread ends with the resample that it is on
        raise
    finally:
        abandoned.set()
        pool.shutdown(wait=not interrupted, cancel_futures=True)
