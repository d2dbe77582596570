"""Ctrl-C that isn't lost."""

import signal
import sys
import threading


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
