"""Run a pilot of study X on a small real model, served on loopback. `make test-live` calls this.

The first run installs PyTorch and transformers into their own environment, and downloads the model.
Arguments go on to `graftbench reproduce`, as in `--out runs/another`.
"""

import os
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
PORT = os.environ.get("LIVE_PORT", "8137")  # Fixed, because a run resumes only against the same endpoint.

# One editing session, under the two arms whose requests stay well inside the model's 8,192 tokens.
PILOT = ["X", "--model=smollm2", "--limit=1", "--arm=X-window2", "--arm=X-lastedit", "--concurrency=1"]


def install():
    if not (ENVIRONMENT / "bin/transformers").exists():
        subprocess.run([sys.executable, "-m", "venv", ENVIRONMENT], check=True)
        subprocess.run([ENVIRONMENT / "bin/pip", "install", "--quiet", *PACKAGES], check=True)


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
    serve = [
        "serve",
        MODEL,
        "--host",
        "127.0.0.1",
        "--port",
        PORT,
        "--device",
        "cpu",
        "--dtype",
        "float32",
    ]
    with (ENVIRONMENT / "serve.log").open("w") as log:
        server = subprocess.Popen([ENVIRONMENT / "bin/transformers", *serve], stdout=log, stderr=log)
    try:
        url = f"http://127.0.0.1:{PORT}"
        wait_for(server, url)
        command = [sys.executable, "-m", "graftbench", "reproduce", *PILOT, "--base-url", f"{url}/v1"]
        return subprocess.run([*command, *sys.argv[1:]], cwd=ROOT).returncode
    finally:
        server.terminate()
        server.wait()


if __name__ == "__main__":
    sys.exit(main())
