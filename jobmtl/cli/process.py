"""What the command sets up in its own process: UTF-8, and a Ctrl-C that is never lost."""

import os
import signal
import sys
import threading
from pathlib import Path


def restart_in_utf8() -> None:
    """Under a locale that isn't UTF-8, Python, fastText and Ray would each misread Japanese paths.

    If the arguments aren't valid UTF-8, they really are in the locale's encoding: nothing is done.
    """
    if sys.getfilesystemencoding() == "utf-8" or sys.flags.ignore_environment:
        return
    given = os.fsencode(" ".join([*sys.argv, str(Path.cwd()), *os.environ.values()]))
    if given.decode(errors="replace").encode() == given:
        arguments = [sys.executable, *sys.orig_argv[1:]]
        os.execve(sys.executable, arguments, os.environ | {"PYTHONUTF8": "1"})


def redeliver_dropped_interrupts() -> None:
    """Python drops an exception raised in a finalizer, and a search would run on for hours."""
    report = sys.unraisablehook

    def hook(dropped: "sys.UnraisableHookArgs") -> None:
        if dropped.exc_type is not KeyboardInterrupt:
            report(dropped)
            return
        # A moment later, or it would be raised in this hook and dropped again.
        again = threading.Timer(0.1, signal.pthread_kill, (threading.get_ident(), signal.SIGINT))
        again.daemon = True
        again.start()

    sys.unraisablehook = hook
