"""How many true headlines `review` accepts, and how many false ones it refuses, by kind.

python -m benchmarks.review MODEL benchmarks/claims/held-out.jsonl
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path

import jobmtl


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("cases", type=Path, help="JSON Lines: kind, body, true and false")
    arguments = parser.parse_args()
    model = jobmtl.load(arguments.model)
    right: dict[str, dict[str, list[bool]]] = defaultdict(lambda: {"true": [], "false": []})
    for case in map(json.loads, arguments.cases.read_text(encoding="utf-8").splitlines()):
        for label in ("true", "false"):
            for headline in case[label]:
                kinds = {problem.kind for problem in model.review(case["body"], headline).problems}
                is_right = "false" in kinds if label == "false" else not kinds
                for group in (case["kind"], "all"):
                    right[group][label].append(is_right)
    print(f"{'':12}{'true, accepted':>20}{'false, refused':>20}")
    for group in sorted(right, key=lambda name: name == "all"):
        cells = (f"{sum(r)}/{len(r)} {sum(r) / max(len(r), 1):.0%}" for r in right[group].values())
        print(f"{group:12}" + "".join(f"{cell:>20}" for cell in cells))


if __name__ == "__main__":
    main()
