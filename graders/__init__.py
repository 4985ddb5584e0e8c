"""Pure graders, one file each."""
