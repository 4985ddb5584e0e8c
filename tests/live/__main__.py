"""Run a study on a small real model, served on loopback. `make test-live` calls this.

The first run installs the server and downloads the model into .live/. Other arguments go on to
`graftbench reproduce`.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from tests.live import granite
from tests.live.servers import MODEL, SERVERS, SLOTS

parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
parser.add_argument("--server", choices=SERVERS, default="llama.cpp")
parser.add_argument("--threads", type=int, default=os.cpu_count())
parser.add_argument("--port", type=int, default=8137, help="A run resumes only against the same endpoint.")
parser.add_argument("--home", type=Path, default=Path(".live"))
options, study = parser.parse_known_args()

home, source = options.home.resolve(), granite.download()
home.mkdir(exist_ok=True)
with SERVERS[options.server](home, source, options.port, options.threads) as url:
    command = ["graftbench", "reproduce", *study, "--model", MODEL, "--base-url", url]
    command.append(f"--concurrency={SLOTS // 2 if options.server == 'llama.cpp' else 1}")
    status = subprocess.run([sys.executable, "-m", *command]).returncode
sys.exit(status)
