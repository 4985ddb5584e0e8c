"""The raw records of a run: append-only, hash-chained, one file per writer. See docs/reference/formats.md."""
