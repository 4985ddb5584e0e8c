"""One method per question, in the standard library alone. docs/statistics.md gives the formulas."""
