"""Results go to standard output; everything else goes to standard error."""

from rich.console import Console

results = Console(highlight=False)
notes = Console(stderr=True, highlight=False)


def say(text: str) -> None:
    """As it is: brackets in a path or a label are not markup, and a command isn't wrapped."""
    notes.print(text, markup=False, emoji=False, soft_wrap=True)
