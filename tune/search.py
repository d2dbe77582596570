#!/usr/bin/env python
"""`jobmtl tune` as a Ray job, with the data, space and budget in search.yaml.

ray job submit tune/search.py
ray job submit tune/search.py -- postings.csv --trials 20
"""

import sys
from pathlib import Path

from jobmtl.cli import main

if __name__ == "__main__":
    script, *flags = sys.argv
    main(
        ["tune", "--search", str(Path(__file__).with_name("search.yaml")), *flags],
        typed=["ray", "job", "submit", script, "--", *flags],
    )
