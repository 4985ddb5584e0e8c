"""Run a pilot of study X on a small real model, served on loopback. `make test-live` calls this.

The first run installs PyTorch and transformers into their own environment, and downloads the model.
Arguments go on to `graftbench reproduce`, as in `--out runs/another`.
"""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PACKAGES = ["torch==2.13.0", "transformers[serving]", "requests", "pillow"]
ROOT = Path(__file__).parents[2]
ENVIRONMENT = Path(os.environ.get("LIVE_VENV", ROOT / ".venv-live"))
SECONDS_TO_START = 600


def install():
    if not (ENVIRONMENT / "bin/transformers").exists():
        subprocess.run([sys.executable, "-m", "venv", ENVIRONMENT], check=True)
        subprocess.run([ENVIRONMENT / "bin/pip", "install", "--quiet", *PACKAGES], check=True)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(server, url):
    for _ in range(SECONDS_TO_START):
        if server.poll() is not None:
            sys.exit(f"The model server stopped; see {ENVIRONMENT / 'serve.log'}.")
        try:
            httpx.get(f"{url}/health", trust_env=False).raise_for_status()
            return
        except httpx.HTTPError:
            time.sleep(1)
    sys.exit(f"The model server did not start within {SECONDS_TO_START} s.")


def main():
    install()
    port = free_port()
    serve = [
        "serve",
        MODEL,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "--device",
        "cpu",
        "--dtype",
        "float32",
    ]
    with (ENVIRONMENT / "serve.log").open("w") as log:
        server = subprocess.Popen([ENVIRONMENT / "bin/transformers", *serve], stdout=log, stderr=log)
    try:
        url = f"http://127.0.0.1:{port}"
        wait_for(server, url)
        pilot = ["X", "--model", "smollm2", "--base-url", f"{url}/v1", "--limit", "1", "--concurrency", "1"]
        return subprocess.run(
            [sys.executable, "-m", "graftbench", "reproduce", *pilot, *sys.argv[1:]], cwd=ROOT
        ).returncode
    finally:
        server.terminate()
        server.wait()


if __name__ == "__main__":
    sys.exit(main())
