"""How stages tell their caller what they are doing."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Progress:
    """Ignores every report. The command line passes a subclass that draws them."""

    def step(self, title: str) -> None:
        """Start a new step, and end the previous one."""

    def advance(self, done: int, total: int) -> None:
        """Report progress within the current step."""

    def note(self, message: str) -> None:
        """Show the user a message."""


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
