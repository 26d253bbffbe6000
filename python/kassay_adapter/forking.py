"""Copies a worker that has imported its compiler, which takes far less time than importing it again."""

import ctypes
import os
import signal
import socket
import struct
import sys
import threading
import warnings
from contextlib import suppress
from typing import NoReturn

from .progress import Progress
from .request import Json

_CUDA_ERROR_NOT_INITIALIZED = 3


def leave_driver_unstarted() -> None:
    """Call before importing what asks torch whether there is a GPU, as inductor and TileLang do."""
    os.environ.setdefault("PYTORCH_NVML_BASED_CUDA_CHECK", "1")


def _has_started_cuda() -> bool:
    try:
        driver = ctypes.CDLL("libcuda.so.1", os.RTLD_NOLOAD)
    except OSError:
        return False
    return bool(driver.cuDeviceGetCount(ctypes.byref(ctypes.c_int())) != _CUDA_ERROR_NOT_INITIALIZED)


def _can_fork() -> bool:
    """A copy has none of the other threads, and cannot use a driver that its original has started."""
    return threading.active_count() == 1 and not _has_started_cuda()


def _fork() -> int:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # of the threads of a BLAS, which starts them anew
        return os.fork()


def _watch_over(worker: int, kassay: socket.socket) -> NoReturn:
    """Only a parent learns how a process ends. It reaps none, so the id stays the worker's until kassay lets go."""
    with suppress(OSError):
        os.setpgid(worker, worker)
        kassay.sendall(struct.pack("i", worker))
        ending = os.waitid(os.P_PID, worker, os.WEXITED | os.WNOWAIT)
        if ending:
            kassay.sendall(struct.pack("i", ending.si_status if ending.si_code == os.CLD_EXITED else -ending.si_status))
        kassay.recv(1)
    with suppress(OSError):
        os.waitpid(worker, os.WNOHANG)
    os._exit(0)


def answer_fork(request: Json, connection: socket.socket, progress: Progress) -> bool:
    """False unless the request is a `fork` that could be done. Otherwise it returns in both workers."""
    if request.get("op") != "fork" or not _can_fork():
        return False
    _fork_worker(connection, request.get("environment", {}))
    progress.adopt()
    return True


def _fork_worker(connection: socket.socket, environment: dict[str, str]) -> None:
    """Returns in both workers. In the copy, `connection` and the output are its own."""
    sys.stdout.flush()
    sys.stderr.flush()
    channel, own_channel = socket.socketpair()
    ending, own_ending = socket.socketpair()
    output, own_output = (open(end, mode) for end, mode in zip(os.pipe(), ("rb", "wb"), strict=True))  # noqa: SIM115
    with channel, own_channel, ending, own_ending, output, own_output:
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        if _fork():
            socket.send_fds(connection, [b'{"status": "ok"}\n'], [end.fileno() for end in (channel, output, ending)])
            return
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        os.setpgid(0, 0)  # it outlives the original's group
        if worker := _fork():
            # Each end must close when its one owner ends.
            for end in (connection.fileno(), channel.fileno(), own_channel.fileno(), ending.fileno(), 1, 2):
                os.close(end)
            own_output.close()
            _watch_over(worker, own_ending)
        os.dup2(own_channel.fileno(), connection.fileno(), inheritable=False)
        os.dup2(own_output.fileno(), 1)
        os.dup2(own_output.fileno(), 2)
    os.environ.update(environment)
