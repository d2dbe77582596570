"""Blind rating by editors: a sheet of headlines, the key to whose they are, and the tally."""
