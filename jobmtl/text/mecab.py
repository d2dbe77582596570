"""Opening a MeCab dictionary, and telling one from another."""

import os
import shlex
from pathlib import Path
from typing import Any

import fugashi
import ipadic

from jobmtl.errors import SettingsError


def open_tagger(dictionary: str | None = None) -> Any:
    """A tagger over ipadic, or the dictionary in a folder. It belongs to the calling thread."""
    arguments = ["-r", os.devnull, "-d", dictionary or ipadic.DICDIR, "-Owakati"]
    try:
        tagger = fugashi.GenericTagger(shlex.join(arguments))
    except RuntimeError:
        raise SettingsError(
            f"There is no MeCab dictionary in {dictionary}. "
            "Name the folder that holds its sys.dic and dicrc."
        ) from None
    charset = tagger.dictionary_info[0]["charset"]
    if charset.lower().replace("-", "") != "utf8":
        raise SettingsError(f"The dictionary in {dictionary} is {charset}. Compile it as UTF-8.")
    return tagger


def dictionary_identity(dictionary: str | None) -> str:
    """The same for copies of a dictionary wherever they lie, without reading a gigabyte."""
    info = open_tagger(dictionary).dictionary_info[0]
    return f"{info['size']} entries in {Path(info['filename']).stat().st_size} bytes"
