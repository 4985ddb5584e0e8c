"""The model-swap check. A suite is a brief with gates, so it has the same runner, lock and analysis."""
