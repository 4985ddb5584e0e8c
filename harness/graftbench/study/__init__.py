"""From a lab's files to a study and its lock."""
