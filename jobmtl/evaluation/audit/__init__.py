"""An audit of what headlines claim and their postings lack. It shares no rule with decoding."""
