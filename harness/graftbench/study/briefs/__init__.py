"""Briefs: their schema, how they are loaded, and their locks."""
