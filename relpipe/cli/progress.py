"""Progress on standard error: a bar per step on a terminal, plain lines in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from relpipe.cli.terminal import printable
from relpipe.progress import Progress


class _Lines(Progress):
    def step(self, title: str) -> None:
        self.note(title)

    def note(self, message: str) -> None:
        print(time.strftime("%H:%M:%S"), printable(message), file=sys.stderr, flush=True)


class _Bars(Progress):
    def __init__(self) -> None:
        from rich import console, progress

        self.bars = progress.Progress(
            progress.SpinnerColumn(finished_text="[green]✓"),
            progress.TextColumn("{task.description:<24}", markup=False),
            progress.BarColumn(),
            progress.TimeElapsedColumn(),
            console=console.Console(stderr=True),
            redirect_stdout=False,
        )

    def step(self, title: str) -> None:
        self.finish_step()
        self.bars.add_task(title, total=None)

    def advance(self, done: int, total: int) -> None:
        # A step can be several Spark jobs, so only the next step marks this one as finished.
        self.bars.update(self.bars.task_ids[-1], completed=min(done / total, 0.99), total=1)

    def note(self, message: str) -> None:
        self.bars.console.print(
            f"  {printable(message)}", style="dim", markup=False, highlight=False
        )

    def finish_step(self) -> None:
        for task in self.bars.task_ids[-1:]:
            self.bars.update(task, completed=1, total=1)


@contextmanager
def shown_progress() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield _Lines()
        return
    shown = _Bars()
    with shown.bars:
        yield shown
        shown.finish_step()
