"""Kernels that run one notebook after another, and so start and import only once.

They are for our study, and the comparison that ends a sweep. A user's notebook may leave state in
its modules, where no reset can clear it.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from jupyter_core.utils import run_sync

_MOVE = "import os; os.chdir({!r})\n"
_FORGET = """\
import warnings
with warnings.catch_warnings():  # which makes Python forget the warnings that it has shown
    get_ipython().reset()
import gc
gc.freeze()  # what is left is mostly modules, which the next reset need not search for garbage
del gc
"""


def _close(client: Any) -> None:
    client.stop_channels()
    client.context.destroy(linger=0)  # jupyter_client 7 would keep its sockets and threads


def _move(manager: Any, folder: Path, then: str = "") -> None:
    """Take a kernel to a folder, and run any further code there."""
    client = manager.blocking_client()
    reply = client.execute(_MOVE.format(str(folder)) + then, silent=True, reply=True, timeout=300)
    _close(client)
    if reply["content"]["status"] != "ok":
        raise RuntimeError(f"The kernel could not move to {folder}.")


def _survives(manager: Any) -> bool:
    """Whether its kernel is alive. A dead one's connection file is removed."""
    is_alive = bool(run_sync(manager.is_alive)())
    if not is_alive:
        run_sync(manager.cleanup_resources)()
    return is_alive


class WarmKernels:
    """Threads borrow their kernels from here. Close it at the end."""

    def __init__(self) -> None:
        self._idle: list[Any] = []

    @contextmanager
    def lend(self, manager_class: Any, folder: Path) -> Iterator[Any]:
        """The manager of an idle kernel, or else a new one, whose kernel papermill will start."""
        manager = None
        with suppress(IndexError):  # asking first would let two threads go for the last one
            manager = self._idle.pop()
        if manager and _survives(manager):
            _move(manager, folder, then=_FORGET)
        else:
            manager = manager_class()
        try:
            yield manager
        finally:
            while manager.clients:  # papermill closes only those of its own kernels
                _close(manager.clients.pop())
            if _survives(manager):
                _move(manager, folder.parent)  # Windows cannot rename a folder in use
                self._idle.append(manager)

    def close(self) -> None:
        for manager in self._idle:
            run_sync(manager.shutdown_kernel)(now=True)
