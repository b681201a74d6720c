import sys
import time


class Progress:
    """One line on standard error that says how far a long call has come.

    With show=None, it appears only on a terminal or in a notebook, and only once the call has lasted two seconds.
    """

    def __init__(self, show: bool | None = None) -> None:
        interactive = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        self._show = interactive if show is None else show
        self._due = time.monotonic() + (0 if show else 2)
        self._width = 0

    def update(self, text: str) -> None:
        if self._show and (now := time.monotonic()) >= self._due:
            print("\r" + text.ljust(self._width), end="", file=sys.stderr, flush=True)
            self._due, self._width = now + 0.2, len(text)

    def close(self) -> None:
        """Clear the line."""
        if self._width:
            print("\r" + " " * self._width + "\r", end="", file=sys.stderr, flush=True)
