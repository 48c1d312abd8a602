"""How the two hot loops are compiled."""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core import event

F = TypeVar("F", bound=Callable[..., Any])


def compiled(function: F) -> F:
    """Compile on first use and cache on disk if that is possible.

    The kernel releases the GIL, so callers get parallel work from plain threads. Sums may be
    reordered to fill vector lanes, in an order that is fixed at compile time.

    Helpers are inlined, so that a kernel has one copy of each. Otherwise the run that compiles it
    calls one copy and later runs call another, and their sums differ in the last bits.
    """
    jit = cast(Any, numba).njit(nogil=True, fastmath=True, forceinline=True, error_model="numpy")
    kernel = jit(function)
    with suppress(RuntimeError):  # no folder can be written, as in a read-only container
        kernel.enable_caching()
    return cast(F, kernel)


@cache
def _announce(module: str) -> None:
    kernel = module.rpartition(".")[2]
    # The process's own stderr, so that a report does not keep it.
    print(f"Compiling the {kernel} kernel: a few seconds, this once.", file=sys.__stderr__)


class _Announcer(event.Listener):
    """Numba sends this event only when its disk cache has no answer."""

    def on_start(self, event: Any) -> None:
        module = event.data["dispatcher"].py_func.__module__
        if module.startswith("lab."):
            _announce(module)

    def on_end(self, event: Any) -> None:
        return


cast(Any, event).register("numba:compile", _Announcer())
