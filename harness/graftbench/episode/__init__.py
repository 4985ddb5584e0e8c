"""One task under one arm, with no IO: what is shown, what is replied and what is carried."""
