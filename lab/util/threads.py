"""Parallel work whose result does not depend on the number of threads."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, Generic, TypeVar, cast

from joblib import effective_n_jobs
from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")


class cached(Generic[R]):
    """A property that is computed once.

    Before Python 3.12, `functools.cached_property` holds one lock for all instances, so folds in
    different threads would wait for each other.
    """

    def __init__(self, compute: Callable[[Any], R]):
        self._compute = compute

    def __get__(self, instance: object, owner: type) -> R:
        if instance is None:  # it is read from its class, as by help()
            return cast(R, self)
        value = self._compute(instance)
        vars(instance)[self._compute.__name__] = value  # which hides this property from now on
        return value


def in_threads(work: Callable[[T], R], items: Iterable[T], n_jobs: int | None) -> Iterator[R]:
    """Yield `work(item)` in the order of `items`. No work outlives an error."""
    threads = effective_n_jobs(n_jobs)
    if threads == 1:
        yield from map(work, items)
        return
    pool = ThreadPoolExecutor(threads)
    pending = deque[Future[R]]()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 8 * threads:  # so that unread results cannot fill the memory
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


@cache
def _controller() -> Any:
    import scipy.linalg  # noqa: F401  (its BLAS must be loaded before the controller looks)

    return ThreadpoolController()


def serial_blas() -> AbstractContextManager[object]:
    """Hold BLAS to one thread: the order of its sums changes with its thread count."""
    limit: AbstractContextManager[object] = _controller().limit(limits=1, user_api="blas")
    return limit
