"""Japanese in arguments and paths, under a locale that isn't UTF-8, as cron and Docker give."""

import os
import sys
from pathlib import Path


def restart_in_utf8() -> None:
    """Python, fastText and Ray would each read the same bytes as another name.

    Bytes that aren't UTF-8 are truly in the locale's encoding, and are left to it.
    """
    if sys.getfilesystemencoding() == "utf-8" or sys.flags.ignore_environment:
        return
    given = os.fsencode(" ".join([*sys.argv, str(Path.cwd()), *os.environ.values()]))
    if given.decode(errors="replace").encode() == given:
        arguments = [sys.executable, *sys.orig_argv[1:]]
        os.execve(sys.executable, arguments, os.environ | {"PYTHONUTF8": "1"})
