"""Files to postings and back: tables, columns, near-duplicates, splits."""
