"""Seeded task generators, one file per task family."""
