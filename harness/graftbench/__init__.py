"""Pre-registered, paired studies of how language models edit typed trees."""

__version__ = "0.1.0"
