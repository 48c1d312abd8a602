"""Kernels that run one notebook after another, and so start and import only once.

They are for our study, and the comparison that ends a sweep. A user's notebook may leave state in
its modules, where no reset can clear it.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Empty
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


def _move(manager: Any, folder: Path, then: str = "") -> bool:
    """Take a kernel to a folder, and run any further code there. One that fails is shut down."""
    client = manager.blocking_client()
    client.execute(_MOVE.format(str(folder)) + then, silent=True)
    reply = None
    while reply is None and run_sync(manager.is_alive)():
        with suppress(Empty):
            reply = client.get_shell_msg(timeout=0.2)
    _close(client)
    if reply and reply["content"]["status"] == "ok":
        return True
    run_sync(manager.shutdown_kernel)(now=True)
    return False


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
        if not (manager and _move(manager, folder, then=_FORGET)):
            manager = manager_class()
        try:
            yield manager
        finally:
            while manager.clients:  # papermill closes only those of its own kernels
                _close(manager.clients.pop())
            # Windows cannot rename a folder that is in use.
            if manager.has_kernel and _move(manager, folder.parent):
                self._idle.append(manager)

    def close(self) -> None:
        for manager in self._idle:
            run_sync(manager.shutdown_kernel)(now=True)
