"""Ctrl-C during one long call into NumPy, SciPy or LAPACK, which never look for signals."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from typing import Any

import numpy as np

from ._thread_limits import is_held_to_one_thread, one_thread

_BRIEF = 2e8  # operations: over before anyone could reach the keyboard
_SECONDS_BETWEEN_CHECKS = 0.1  # a wait with no timeout misses signals sent to other threads


def result_of[T](future: Future[T]) -> T:
    """Wait for a result, answering Ctrl-C meanwhile."""
    while not future.done():
        wait([future], _SECONDS_BETWEEN_CHECKS)
    return future.result()


def interruptibly[T](operations: float, function: Callable[..., T], *arguments: Any) -> T:
    """``function(*arguments)``, which must release the GIL and change no argument.

    Ctrl-C returns at once. The abandoned call runs to its end on a thread of its own.
    """
    if operations < _BRIEF or threading.current_thread() is not threading.main_thread():
        return function(*arguments)
    if is_held_to_one_thread():
        function = one_thread()(function)
    pool = ThreadPoolExecutor(1, "cluster_ext")
    try:
        return result_of(pool.submit(function, *arguments))
    finally:
        pool.shutdown(wait=False)


def product(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    return interruptibly(A.size * B.shape[-1] / 10, np.matmul, A, B)  # ten at a stroke


def eigh(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return interruptibly(len(matrix) ** 3, np.linalg.eigh, matrix)


def thin_svd(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    decompose = partial(np.linalg.svd, full_matrices=False)
    return interruptibly(matrix.size * (20 + min(matrix.shape)), decompose, matrix)


def eigvalsh(matrices: np.ndarray) -> np.ndarray:
    return interruptibly(matrices.size * matrices.shape[-1], np.linalg.eigvalsh, matrices)


def solve(matrices: np.ndarray, right: np.ndarray) -> np.ndarray:
    return interruptibly(matrices.size * matrices.shape[-1], np.linalg.solve, matrices, right)
