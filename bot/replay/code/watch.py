"""Tells whether anything was written in some folders, so that an agent that only reads costs no look at each file."""

import ctypes
import os
import sys
import weakref
from contextlib import suppress
from pathlib import Path
from typing import Final

# Every event of inotify(7) but IN_ACCESS, IN_CLOSE_NOWRITE and IN_OPEN.
_WRITES: Final = 0xFCE


class Watch:
    """Without Linux's inotify, or past its limits, the answer is always that something may have been written."""

    def __init__(self) -> None:
        self._is_complete = sys.platform == "linux"
        if self._is_complete:
            self._libc = ctypes.CDLL(None)
            self._descriptor = self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
            self._is_complete = self._descriptor >= 0
        if self._is_complete:
            weakref.finalize(self, os.close, self._descriptor)

    def add(self, folder: Path) -> None:
        if self._is_complete:
            self._is_complete = self._libc.inotify_add_watch(self._descriptor, bytes(folder), _WRITES) >= 0

    def take_writes(self) -> bool:
        """Return whether anything may have been written since the last call."""
        if not self._is_complete:
            return True
        is_written = False
        with suppress(BlockingIOError):
            while os.read(self._descriptor, 2**16):
                is_written = True
        return is_written
