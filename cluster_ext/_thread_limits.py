"""Hold our kernels and BLAS to one thread, from any number of threads at once."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

lazy from threadpoolctl import ThreadpoolController

_PER_THREAD = ["openmp", "mkl"]
_PER_PROCESS = ["openblas", "blis", "flexiblas"]


@lru_cache(maxsize=1)
def _loaded_libraries(n_modules: int) -> Any:
    """Only an import can load another library, so the count of modules keys the cache."""
    return ThreadpoolController()


class _SharedLimit:
    """A limit on the whole process: the first holder lowers it, and the last restores it.

    threadpoolctl lets no other thread change a limit until its setter has left a ``with`` block.
    Each change is therefore made inside a block of its own, over no libraries.
    """

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.holders: list[int] = []  # threads, once for each hold
        self.nothing: Any = None
        self.limiter: Any = None

    def hold(self, libraries: Any) -> None:
        with self.lock:
            if not self.holders:
                self.nothing = libraries.select(internal_api=[])
                with self.nothing.limit():
                    self.limiter = libraries.select(internal_api=_PER_PROCESS).limit(limits=1)
            self.holders.append(threading.get_ident())

    def release(self) -> None:
        with self.lock:
            self.holders.remove(threading.get_ident())
            self._restore_if_free()

    def forget_other_threads(self) -> None:
        """Only the forking thread lives on in a child."""
        self.lock = threading.Lock()
        self.holders = [thread for thread in self.holders if thread == threading.get_ident()]
        self._restore_if_free()

    def _restore_if_free(self) -> None:
        if self.limiter is not None and not self.holders:
            with self.nothing.limit():
                self.limiter.restore_original_limits()
            self.limiter = None


_shared = _SharedLimit()
os.register_at_fork(after_in_child=_shared.forget_other_threads)


@contextmanager
def one_thread() -> Iterator[None]:
    """Within the block BLAS has one thread, and in this thread ``workers=None`` means 1."""
    import scipy.linalg  # noqa: F401  (loads SciPy's BLAS now, rather than midway through)

    libraries = _loaded_libraries(len(sys.modules))
    # Restored last, since a BLAS built on OpenMP sets this thread's limit too.
    own = libraries.select(internal_api=_PER_THREAD).limit(limits=1)
    _shared.hold(libraries)
    try:
        yield
    finally:
        _shared.release()
        own.restore_original_limits()


def is_held_to_one_thread() -> bool:
    """Whether this thread is within a `one_thread` block."""
    return threading.get_ident() in _shared.holders
