"""Waves: when to send one, what it may hold, and seeing each of its batches through."""
