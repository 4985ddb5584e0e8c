"""One method per question. docs/explanation/statistics.md gives the formulas."""
