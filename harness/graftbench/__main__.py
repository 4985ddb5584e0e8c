import sys
from pathlib import Path

# Python puts the working directory first on the path, where a stranger's run could hold a yaml.py, and where
# a lab's code could import files that its lock does not hash. The graftbench command has no such entry.
if not sys.flags.safe_path and Path(sys.path[0]) == Path.cwd():
    del sys.path[0]

from graftbench.cli import main

main()
