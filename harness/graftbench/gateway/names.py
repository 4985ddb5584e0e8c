"""Whether two names mean one model."""


def same_model(name: str, other: str) -> bool:
    """Routes put different prefixes before one model, and write its version with dots or dashes."""
    return _bare(name) == _bare(other)


def _bare(name: str) -> str:
    return name.rpartition("/")[2].replace(".", "-").lower()
