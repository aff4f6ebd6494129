"""How many cores there are, and keeping BLAS to one of them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import Any


@cache
def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _BlasLimit:
    lock = Lock()
    users = 0
    limiter: Any = None


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS's own threads gain nothing on narrow blocks. The setting is global, so its users are counted."""
    with _BlasLimit.lock:
        if not _BlasLimit.users:
            _BlasLimit.limiter = _blas().limit(limits=1)
        _BlasLimit.users += 1
    try:
        yield
    finally:
        with _BlasLimit.lock:
            _BlasLimit.users -= 1
            if not _BlasLimit.users:
                _BlasLimit.limiter.restore_original_limits()


def cores_are_taken() -> bool:
    """Whether a caller has kept BLAS to one thread, as it has other work for the cores."""
    return _BlasLimit.users > 0
