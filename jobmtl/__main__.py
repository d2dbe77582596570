"""`python -m jobmtl`."""

from jobmtl.cli import main

main()
