"""Refuse work that cannot fit, before it starts."""

lazy import psutil

_ALWAYS_FITS = 64 * 2**20  # asking the system would cost more than a call this small


def memory_allowance(wanted: float) -> int:
    """`wanted` bytes, or what the machine has free if that is less."""
    if wanted <= _ALWAYS_FITS:
        return int(wanted)
    return int(min(wanted, psutil.virtual_memory().available))


def require_memory(n_bytes: float, task: str, alternative: str) -> None:
    """Raise MemoryError unless `n_bytes` are free. `alternative` says what to do instead."""
    free = memory_allowance(n_bytes)
    if free < int(n_bytes):
        raise MemoryError(
            f"{task} needs {int(n_bytes):,} bytes ({n_bytes / 1e9:,.1f} GB), "
            f"but {free / 1e9:,.1f} GB are free. {alternative}"
        )
