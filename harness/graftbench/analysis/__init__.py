"""From grades to tables, comparisons and verdicts."""
