"""Finds unsupported claims and faults of form in outputs. It shares no rule with decoding."""
