"""The lab that ships with graftbench. A wheel holds its folders here; a checkout has them at its root."""

from pathlib import Path

_HERE = Path(__file__).resolve().parent
ROOT = _HERE if (_HERE / "corpora").is_dir() else _HERE.parents[2]

__path__ = [str(ROOT)]
