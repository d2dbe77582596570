"""What each command does, as a plain function that says how it is going on standard error.

Torch and Ray take seconds to import, so each function imports them after it has checked its input.
"""
