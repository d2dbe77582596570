"""Made-up, model-written Japanese postings for the demo and the tests."""

from pathlib import Path

SAMPLE_PATH = Path(__file__).with_name("postings.jsonl")
