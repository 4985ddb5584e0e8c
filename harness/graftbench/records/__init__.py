"""The run folder: its manifest, its tasks and its journals."""
