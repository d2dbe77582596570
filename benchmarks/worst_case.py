"""CPU seconds to review a headline against the longest bodies, as multiples of prose's.

python -m benchmarks.worst_case MODEL
"""

import sys
import time

import jobmtl
from jobmtl.schema import MAX_BODY_CHARS

_PROSE = "名古屋で経理を募集します。月給25万円、未経験の方も歓迎です。\n"
_HEADLINE = (
    "全員リモート！月給30万円〜、残業なし／大阪の銀行で働く経理 (Remote Nurse in Leeds, 3 Days)"
)
_MARKDOWN = "## a\n|a|\n|-|\n# A|"
_UNITS = [
    *(_MARKDOWN + unit * 1000 for unit in [*"*_[`\\|#", "[a](", "*a ", "|-|\n", "![", "<a"]),
    *[
        "リモート",
        "リモートは不可、",
        "経理は月給30万円。",
        "経理、",
        "(",
        "1,",
        "30万円",
        "①経理\n",
    ],
    "".join(f"経理{n}は月給{n}万円、倉庫は月給30万円、" for n in range(900)),
    *["残業の", "ア", "a", "not remote, ", "nurse and ", "needs a ", "3 days ", "\n※", "銀行で"],
]


def main() -> None:
    model = jobmtl.load(sys.argv[1])

    def seconds(unit: str) -> float:
        body, start = f"a{unit * (MAX_BODY_CHARS // len(unit) - 1)}", time.process_time()
        model.review(body, _HEADLINE)
        return time.process_time() - start

    seconds("warm-up")
    print(f"prose: {(prose := seconds(_PROSE)):.2f} s")
    for unit in _UNITS:
        print(f"{unit.removeprefix(_MARKDOWN)[:12]!r}: {seconds(unit) / prose:.1f}", flush=True)


if __name__ == "__main__":
    main()
