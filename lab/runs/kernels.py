"""Kernels of this Python: a new one for a notebook, or warm ones that are used again."""

import logging
import os
import threading
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Empty
from typing import Any

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import ensure_event_loop, run_sync

_THREAD_LIMITS = (
    "LOKY_MAX_CPU_COUNT",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",  # Apple's Accelerate, which threadpoolctl cannot limit
)
MODULES = "LAB_MODULES"  # an environment variable: one more folder to import from
_FIRST_CODE = (
    f"import gc, logging, os, sys; sys.path += filter(None, [os.environ.get({MODULES!r})]); "
    # Imports and figures make millions of small objects, and collecting every 700 takes seconds.
    "gc.set_threshold(200_000); "
    # As it shuts down, ipykernel may log a harmless error about a socket that it has closed.
    "logging.getLogger('tornado.general').setLevel('CRITICAL'); "
    "del gc, logging, os, sys"
)
_KERNEL_OPTIONS = [
    "--log-level=CRITICAL",
    # What is written to the process's own stderr, such as a progress bar, is for the terminal.
    "--IPKernelApp.capture_fd_output=False",
    f"--InteractiveShellApp.exec_lines={_FIRST_CODE}",
]
_FORGET = """\
import warnings
with warnings.catch_warnings():  # which makes Python forget the warnings that it has shown
    get_ipython().reset()
import gc
gc.freeze()  # what is left is mostly modules, which the next reset need not search for garbage
del gc
"""


def own_kernel(
    folder: Path, threads: int | None = None, variables: Mapping[str, str] | None = None
) -> type[AsyncKernelManager]:
    """A manager that starts this Python in `folder`, whichever kernels are registered.

    Call it in the thread that will run the notebook.
    """
    loop = ensure_event_loop(prefer_selector_loop=True)  # zmq warns of Windows' default loop
    # Jupyter never closes a thread's loop, so it is closed when the thread is gone.
    closer = weakref.finalize(threading.current_thread(), loop.close)
    closer.atexit = False  # after Ctrl+C, a loop may still be running
    logging.getLogger("asyncio").setLevel(logging.CRITICAL)  # a stopped kernel leaves tasks pending

    limits = dict.fromkeys(_THREAD_LIMITS, str(threads)) if threads else {}
    environment = {**os.environ, **limits, **(variables or {})}

    class Manager(AsyncKernelManager):
        def __init__(self, **options: Any):
            specs = KernelSpecManager(kernel_dirs=[])  # which leaves only ipykernel's own
            super().__init__(**options | {"kernel_name": "python3", "kernel_spec_manager": specs})
            self.clients: list[Any] = []  # for WarmKernels to close after each run

        def client(self, **options: Any) -> Any:
            self.clients.append(super().client(**options))
            return self.clients[-1]

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            quiet = [*options.pop("extra_arguments", []), *_KERNEL_OPTIONS]
            place = {"cwd": str(folder), "env": environment, "extra_arguments": quiet}
            await super().start_kernel(**options | place)

    return Manager


def _close(client: Any) -> None:
    client.stop_channels()
    client.context.destroy(linger=0)  # jupyter_client 7 would keep its sockets and threads


def _move(manager: Any, folder: Path, then: str = "") -> bool:
    """Take a kernel to a folder, and run any further code there. One that fails is shut down."""
    client = manager.blocking_client()
    client.execute(f"import os; os.chdir({str(folder)!r})\n{then}", silent=True)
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
    """Threads borrow their kernels from here, which saves starting them. Close it at the end.

    They are for our own notebooks. A user's may leave state in its modules, past any reset.
    """

    def __init__(self) -> None:
        self._idle: list[Any] = []

    def start(self, code: str) -> None:
        """Have a kernel run some imports, while the caller does its own."""
        manager = own_kernel(Path.cwd())()
        # Imports leave next to no garbage, and the first reset would search them all for it.
        code = f"import gc; gc.disable(); {code}; gc.freeze(); gc.enable()"
        option = f"--InteractiveShellApp.code_to_run={code}"
        run_sync(manager.start_kernel)(extra_arguments=[option])
        self._idle.append(manager)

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
