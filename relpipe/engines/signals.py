"""Ctrl-C and SIGTERM: both interrupt a command, and neither is left to Spark or Ray.

The engines' signal handlers stay installed after they shut down, or exit with status 0.
"""

import logging
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_signalled = threading.Event()


def interrupt_on_signals() -> None:
    def handle(*_: object) -> None:
        _signalled.set()
        logging.disable()  # Py4J would log the traceback of the call that is cut short.
        raise KeyboardInterrupt

    for number in _SIGNALS:
        signal.signal(number, handle)


def is_interruption(error: BaseException) -> bool:
    """An engine that is interrupted may turn that into an error of its own."""
    return _signalled.is_set() or not isinstance(error, Exception)


@contextmanager
def handlers_restored() -> Iterator[None]:
    handlers = {number: signal.getsignal(number) for number in _SIGNALS}
    try:
        yield
    finally:
        if threading.current_thread() is threading.main_thread():
            for number, handler in handlers.items():
                signal.signal(number, handler)


def off_main_thread[Result](work: Callable[[], Result]) -> Result:
    """Run `work` in a thread, where it cannot install signal handlers. An interrupt abandons it."""
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome.result()
