"""How stages tell their caller what they are doing."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Progress:
    """Ignores every report. The command line passes a subclass that draws them."""

    def step(self, title: str) -> None:
        """A new step begins, which ends the one before."""

    def advance(self, done: int, total: int) -> None:
        """The current step has come this far."""

    def note(self, message: str) -> None:
        """Something that the user should read."""


SILENT = Progress()


@contextmanager
def polling(poll: Callable[[], None], seconds: float = 0.3) -> Iterator[None]:
    """Call `poll` in the background while the body blocks on an engine, and once more after it."""
    finished = threading.Event()

    def repeat() -> None:
        while not finished.wait(seconds):
            poll()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
    poll()
