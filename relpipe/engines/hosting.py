"""Running work in the one process of a machine that holds a name. Linux only.

The name is an abstract Unix socket. The first process to need it binds it and serves the others,
and the kernel frees it when that process ends.
"""

import hashlib
import os
import socket
import struct
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from errno import EADDRINUSE
from multiprocessing.connection import Connection
from typing import Any

from pyspark import cloudpickle

_held: set[str] = set()
_one_at_a_time = threading.Lock()


def hosted[Result](name: str, work: Callable[[], Result]) -> Result:
    """Return or raise what `work` does in the holder of `name`. If that dies, take over."""
    address = f"\0relpipe-{os.getuid()}-{hashlib.sha256(name.encode()).hexdigest()}"
    while not (address in _held or _claim(address)):
        try:
            result, error = _ask(address, work)
        except ConnectionError, EOFError:
            continue
        if error:
            raise error
        return result
    with _one_at_a_time:
        return work()


def _claim(address: str) -> bool:
    listener = socket.socket(socket.AF_UNIX)
    try:
        listener.bind(address)
    except OSError as error:
        listener.close()
        if error.errno == EADDRINUSE:
            return False
        raise
    listener.listen(socket.SOMAXCONN)
    _held.add(address)
    threading.Thread(target=_serve, args=[listener], daemon=True).start()
    return True


def _ask(address: str, work: Callable[[], object]) -> Any:
    with socket.socket(socket.AF_UNIX) as host:
        host.connect(address)
        with _connection(host) as connection:
            connection.send_bytes(cloudpickle.dumps(work))
            return connection.recv()


def _serve(listener: socket.socket) -> None:
    while True:
        with suppress(OSError, EOFError), listener.accept()[0] as guest, _connection(guest) as own:
            own.send_bytes(_outcome(own.recv_bytes()))


def _outcome(work: bytes) -> bytes:
    """The result and the error, pickled. An error that pickling breaks arrives as its text."""
    try:
        with _one_at_a_time:
            return cloudpickle.dumps((cloudpickle.loads(work)(), None))
    except Exception as error:
        error.add_note("".join(traceback.format_tb(error.__traceback__)))
        with suppress(Exception):
            cloudpickle.loads(outcome := cloudpickle.dumps((None, error)))
            return outcome
        return cloudpickle.dumps((None, RuntimeError(repr(error))))


def _connection(peer: socket.socket) -> Connection:
    """An abstract socket has no permissions, and a pickle is code. So only one user may talk."""
    _, user, _ = struct.unpack("iII", peer.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    if user != os.getuid():
        raise PermissionError(f"user {user} holds a socket of relpipe's")
    peer.setblocking(True)
    return Connection(peer.detach())
