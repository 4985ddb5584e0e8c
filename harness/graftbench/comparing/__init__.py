"""The paired statistics of a study, on anyone's table of results."""
