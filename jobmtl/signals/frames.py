"""Headlines with the job's name taken out, so that another job's can go in."""

from collections import Counter
from collections.abc import Iterable, Sequence

Frame = tuple[tuple[str, ...], tuple[str, ...]]
"""The words before the name, and those after it."""

_MAX_FRAMES = 300


def frame_of(headline: Sequence[str], title: Sequence[str]) -> Frame | None:
    for at, key in enumerate(headline if title else ()):
        if key == title[0] and headline[at : at + len(title)] == title:
            return tuple(headline[:at]), tuple(headline[at + len(title) :])
    return None


def commonest_frames(rows: Iterable[tuple[Sequence[str], Sequence[str]]]) -> list[Frame]:
    """Of headlines and their phrases. A frame that only one job has had may be about that job."""
    uses = {(frame, tuple(title)) for keys, title in rows if (frame := frame_of(keys, title))}
    # What follows the name, such as を募集, seldom needs what came before it.
    uses |= {(((), after), title) for (_, after), title in uses}
    jobs = Counter(frame for frame, _ in sorted(uses))
    return [frame for frame, count in jobs.most_common(_MAX_FRAMES) if count > 1]
