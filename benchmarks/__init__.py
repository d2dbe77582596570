"""Speed and memory, as ratios measured side by side. docs/speed.md has the commands."""
