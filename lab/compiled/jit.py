"""How the two hot loops are compiled."""

import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, ClassVar, TypeVar, cast

import numba
from numba.core import event

F = TypeVar("F", bound=Callable[..., Any])


def compiled(function: F) -> F:
    """Compile on first use and cache on disk if that is possible.

    The kernel releases the GIL, so callers get parallel work from plain threads. Sums may be
    reordered to fill vector lanes, in an order that is fixed at compile time.
    """
    kernel = cast(Any, numba).njit(nogil=True, fastmath=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # no folder can be written, as in a read-only container
        kernel.enable_caching()
    return cast(F, kernel)


class _Announcer(event.Listener):
    """Numba sends this event only when its disk cache has no answer."""

    _announced: ClassVar[set[str]] = set()

    def on_start(self, event: Any) -> None:
        package, _, kernel = event.data["dispatcher"].py_func.__module__.rpartition(".")
        if package == __package__ and kernel not in self._announced:
            self._announced.add(kernel)
            # The process's own stderr, so that a report does not keep it.
            print(f"Compiling the {kernel} kernel: a few seconds, this once.", file=sys.__stderr__)

    def on_end(self, event: Any) -> None:
        return


cast(Any, event).register("numba:compile", _Announcer())
