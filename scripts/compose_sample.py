"""Compose the sample postings from sample_parts.yaml: `python scripts/compose_sample.py`."""

import json
import random
import re
from pathlib import Path
from typing import Any

import yaml

from jobmtl.sample import SAMPLE_PATH

PARTS = Path(__file__).with_name("sample_parts.yaml")
ROWS = 900
SEED = 0
MIN_BODY, MAX_BODY, MAX_HEADLINE = 150, 330, 37
SLOT = re.compile(r"\$([a-z]+[0-9]?)")
CHOICE = re.compile(r"<([^<>]*)>")

Parts = dict[str, Any]
Facts = dict[str, str]


def expand(template: str, facts: Facts, parts: Parts, rng: random.Random) -> str:
    """Pick among the template's <a|b> alternatives and fill its $slots, recursively."""

    def fill(slot: re.Match[str]) -> str:
        text = facts[slot[1]] if slot[1] in facts else rng.choice(parts["phrases"][slot[1]])
        return expand(text, facts, parts, rng)

    return SLOT.sub(fill, CHOICE.sub(lambda found: rng.choice(found[1].split("|")), template))


def draw_facts(name: str, role: Parts, parts: Parts, rng: random.Random) -> Facts:
    """Decide what is true of one opening for a role."""
    company, business, product = rng.choice(role["companies"])
    kind = rng.choice(role["types"])
    employment = parts["employment"][kind]
    period, multiple, unit = rng.choice(employment["pay"])
    amount = round(role["pay"] * multiple * rng.uniform(0.97, 1.15))
    plausible = [c for c in role["conditions"] if c in employment["conditions"]]
    offered = rng.sample(plausible, min(len(plausible), rng.choice([0, 1, 1, 2])))
    offered += [
        c for c in role.get("also", []) if c in employment["conditions"] and rng.random() < 0.4
    ]
    licence = f"{role['licence']}<が必要です|は必須です>。" if "licence" in role else ""
    duties = sorted(rng.sample(role["duties"], 3), key=role["duties"].index)
    needs = sorted(rng.sample(role["needs"], 2), key=role["needs"].index)
    someone = rng.choice(parts["phrases"]["someone"])
    return {
        "role": name,
        "job": name + role.get("suffix", "") if rng.random() < 0.89 else someone,
        "company": company,
        "business": business,
        "product": product,
        "org": role["org"],
        "place": rng.choice(role["places"]),
        "type": kind,
        "pay": f"{period}{round(amount, -1) if amount >= 100 else amount}{unit}",
        "skill": role["skill"],
        "appeal": rng.choice(role["appeals"]),
        "wanted": licence + ("$beginner" if "未経験" in offered else "$experienced"),
        "conditions": "".join(rng.choice(parts["conditions"][c]) for c in offered if c != "未経験"),
        **{f"duty{i}": duty for i, duty in enumerate(duties, 1)},
        **{f"need{i}": need for i, need in enumerate(needs, 1)},
    }


def write_headline(body: str, facts: Facts, parts: Parts, rng: random.Random) -> str:
    """Write a headline that the body backs up, usually from its highest-priority cue."""
    by_cue = []
    for cue, patterns in parts["headlines"].items():
        backed = [
            expand(pattern, facts, parts, rng)
            for pattern in patterns
            if all(slot == "role" or facts[slot] in body for slot in SLOT.findall(pattern))
        ]
        short = [headline for headline in backed if len(headline) <= MAX_HEADLINE]
        if short and expand(cue, facts, parts, rng) in body:
            by_cue.append(short)
    options = by_cue[0] if rng.random() < 0.88 else rng.choice(by_cue)
    return options[0] if rng.random() < 0.7 else rng.choice(options)


def compose(parts: Parts, rows: int = ROWS, seed: int = SEED) -> list[dict[str, str]]:
    """Make postings spread evenly over the roles, in random order."""
    rng = random.Random(seed)
    roles = [(n, group | role) for group in parts["groups"] for n, role in group["roles"].items()]
    openings = [roles[i % len(roles)] for i in range(rows)]
    rng.shuffle(openings)
    postings = []
    for number, (name, role) in enumerate(openings, 1):
        body = ""
        while not MIN_BODY <= len(body) <= MAX_BODY:
            facts = draw_facts(name, role, parts, rng)
            body = expand(rng.choice(parts["layouts"]), facts, parts, rng).strip()
        posting = {
            "id": f"sample-{number:04d}",
            "company": facts["company"],
            "category": role["category"],
            "phrase": name,
            "headline": write_headline(body, facts, parts, rng),
            "body": body,
        }
        for key, share in (("phrase", 0.08), ("headline", 0.02)):
            if rng.random() < share:
                del posting[key]
        postings.append(posting)
    return postings


def main() -> None:
    parts = yaml.safe_load(PARTS.read_text(encoding="utf-8"))
    lines = [json.dumps(posting, ensure_ascii=False) + "\n" for posting in compose(parts)]
    SAMPLE_PATH.write_text("".join(lines), encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
