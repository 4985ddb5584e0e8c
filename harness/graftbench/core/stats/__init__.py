"""One method per question. docs/statistics.md gives the formulas."""
