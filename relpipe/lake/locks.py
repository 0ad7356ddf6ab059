"""Locks that end when their holder dies: `flock` on a file system, and a lease on S3."""

import fcntl
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any

from relpipe.errors import UserError
from relpipe.lake.store import Store
from relpipe.progress import polling

LEASE_SECONDS = 60.0

Confirm = Callable[[], None]
"""Raises unless the lock is still held."""


def held(
    store: Store, name: str, refusal: str, content: bytes = b""
) -> AbstractContextManager[Confirm]:
    """Hold the lock, or stop with `refusal` if a live process does."""
    return (_file_lock if store.is_local else _lease)(store, name, refusal, content)


def is_held(store: Store, name: str) -> bool:
    if not store.is_local:
        found = _Lease(store, name, b"").current()
        return found is not None and found[1] <= LEASE_SECONDS
    try:
        with Path(store.uri(name)).open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


@contextmanager
def _file_lock(store: Store, name: str, refusal: str, content: bytes) -> Iterator[Confirm]:
    path = Path(store.uri(name))
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab", buffering=0) as file:
        for patience in (0.2, None):  # `is_held` takes the lock for an instant.
            with suppress(BlockingIOError):
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            if patience is None:
                raise UserError(refusal)
            time.sleep(patience)
        file.write(content)
        yield lambda: None


@contextmanager
def _lease(store: Store, name: str, refusal: str, content: bytes) -> Iterator[Confirm]:
    lease, first_seen = _Lease(store, name, content), None
    while not lease.write():
        etag, age = lease.current() or (None, 0)
        first_seen = first_seen or etag
        if etag and etag != first_seen:  # Its holder has renewed it.
            raise UserError(refusal)
        lease.etag = etag if age > LEASE_SECONDS else None
        time.sleep(LEASE_SECONDS / 60)

    def confirm() -> None:
        if not lease.write():
            raise UserError(f"another run took over {store.root} while this one was stalled")

    def renew() -> None:
        with suppress(UserError):  # The next renewal may get through.
            lease.write()

    try:
        with polling(renew, LEASE_SECONDS / 12):
            yield confirm
    finally:
        with suppress(UserError):  # Then the lease runs out by itself.
            if lease.write():
                store.remove(name)


class _Lease:
    """An S3 object that is written only on the condition that nobody else has written it since."""

    def __init__(self, store: Store, name: str, content: bytes) -> None:
        self.system, self.uri = store.system, store.uri(name)
        self.content = content + b"\n" + secrets.token_hex(8).encode()  # unique to this holder
        bucket, key, _ = self.system.split_path(self.uri)
        self.place = {"Bucket": bucket, "Key": key}
        self.etag: str | None = None
        self._writing = threading.Lock()

    def write(self) -> bool:
        """Take or renew the lease. False if another process holds it."""
        deadline = time.monotonic() + LEASE_SECONDS / 2
        while True:
            try:
                with self._writing:
                    return self._put() or (self._is_own() and self._put())
            except Exception as error:  # botocore's connection errors are no OSError.
                if isinstance(error, PermissionError) or time.monotonic() > deadline:
                    raise UserError(f"{self.uri} cannot be written: {error}") from None
                time.sleep(LEASE_SECONDS / 60)

    def _put(self) -> bool:
        condition = {"IfMatch": self.etag} if self.etag else {"IfNoneMatch": "*"}
        body = self.content + secrets.token_hex(8).encode()  # so that the ETag changes
        try:
            written = self.system.call_s3("put_object", Body=body, **self.place, **condition)
        except OSError as error:
            response: Any = getattr(error.__cause__, "response", {})
            status = response.get("ResponseMetadata", {}).get("HTTPStatusCode")
            if status in (409, 412) or (status == 404 and self.etag):
                return False
            raise
        self.etag = written["ETag"]
        return True

    def _is_own(self) -> bool:
        """A write may have landed though its answer was lost. Then take up that write's ETag."""
        found = self.current()  # before the content, so that the ETag cannot be a later holder's
        with suppress(FileNotFoundError):
            if found and self.system.cat_file(self.uri).startswith(self.content):
                self.etag = found[0]
                return True
        return False

    def current(self) -> tuple[str, float] | None:
        """Its ETag, and its age in seconds by the server's own clock."""
        try:
            head = self.system.call_s3("head_object", **self.place)
        except FileNotFoundError:
            return None
        now = parsedate_to_datetime(head["ResponseMetadata"]["HTTPHeaders"]["date"])
        return head["ETag"], (now - head["LastModified"]).total_seconds()
