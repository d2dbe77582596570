"""Output for people: terminal tables, progress lines and HTML reports."""
