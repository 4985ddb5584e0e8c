"""llama.cpp and Ollama from conda-forge, each serving granite on loopback."""

import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx

from tests.live import granite

MODEL = "granite-4.0-350m"
SECONDS_TO_START = 120
SLOTS = 6
"""Of llama.cpp. Half are kept busy, so that a request finds a free one with its system prompt."""

# Ollama cannot use the model's own Jinja template. This is the same layout in Go's templates.
OLLAMA_TEMPLATE = """\
<|start_of_role|>system<|end_of_role|>{{ .System }}{{ if .Tools }}

@PREFIX@{{ range .Tools }}
{{ . }}{{ end }}@SUFFIX@{{ end }}<|end_of_text|>
{{ range .Messages }}
{{- if eq .Role "user" }}<|start_of_role|>user<|end_of_role|>{{ .Content }}<|end_of_text|>
{{ else if eq .Role "assistant" }}<|start_of_role|>assistant<|end_of_role|>{{ .Content }}
{{- if .ToolCalls }}{{ range .ToolCalls }}<tool_call>
{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}
</tool_call>{{ end }}{{ end }}<|end_of_text|>
{{ else if eq .Role "tool" }}<|start_of_role|>user<|end_of_role|>
<tool_response>
{{ .Content }}
</tool_response><|end_of_text|>
{{ end }}
{{- end }}<|start_of_role|>assistant<|end_of_role|>"""


def llama_cpp(home, source, port, threads):
    program = installed(home, "llama.cpp", "llama-server")
    # conda-forge builds it without AVX, and then 32-bit weights and caches run faster than narrower ones.
    flags = [
        "-m",
        weights(home, source, quantized=False),
        "--alias",
        MODEL,
        "--host",
        "127.0.0.1",
        "--port",
        port,
        "-t",
        threads,
    ]
    flags += ["-fa", "off", "-ctk", "f32", "-ctv", "f32"]
    flags += ["-sps", 0.6]  # So that each arm returns to a slot that holds its own system prompt.
    return serving([program, *flags, "-np", SLOTS, "-c", SLOTS * 4096, "--jinja"], home, port)


@contextmanager
def ollama(home, source, port, threads):
    program = installed(home, "ollama", "ollama")
    environment = {
        "HOME": str(home),
        "OLLAMA_HOST": f"127.0.0.1:{port}",
        "OLLAMA_NO_CLOUD": "1",
        "OLLAMA_CONTEXT_LENGTH": "8192",
        "OLLAMA_KEEP_ALIVE": "-1",
    }
    file = weights(home, source, quantized=True)
    # Its default penalty on repeats would punish a patch for copying an id.
    parameters = f"PARAMETER num_thread {threads}\nPARAMETER repeat_penalty 1\n"
    (home / "Modelfile").write_text(f'FROM {file}\n{parameters}TEMPLATE """{template(source)}"""\n')
    with serving([program, "serve"], home, port, environment) as url:
        create = [program, "create", MODEL, "-f", home / "Modelfile"]
        subprocess.run(create, env=os.environ | environment, check=True, capture_output=True)
        yield url


def weights(home, source, quantized):
    file = home / f"{MODEL}-{'q8_0' if quantized else 'f32'}.gguf"
    if not file.exists():
        granite.convert(source, file, quantized)
    return file


def template(source):
    """With the words about tools taken from the model's own template."""
    jinja, text = (source / "chat_template.jinja").read_text(), OLLAMA_TEMPLATE
    for part in ("prefix", "suffix"):
        literal = re.search(rf"tools_system_message_{part} = '(.*?)' +%}}", jinja)[1]
        text = text.replace(f"@{part.upper()}@", literal.encode().decode("unicode_escape"))
    return text


def installed(home, package, program):
    prefix = home / package
    if not (prefix / "bin" / program).exists():
        if not shutil.which("micromamba"):
            sys.exit(f"micromamba is needed to install {package} from conda-forge; put it on your PATH.")
        build = f"{package}=*=cpu*"
        subprocess.run(["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", build], check=True)
    return prefix / "bin" / program


@contextmanager
def serving(command, home, port, environment=None):
    url, log = f"http://127.0.0.1:{port}/v1", home / "server.log"
    with log.open("w") as file:
        server = subprocess.Popen(
            list(map(str, command)), stdout=file, stderr=file, env=os.environ | (environment or {})
        )
    try:
        for _ in range(SECONDS_TO_START):
            time.sleep(1)
            if server.poll() is not None:
                sys.exit(f"The model server stopped; see {log}.")
            if answers(url):
                break
        else:
            sys.exit(f"The model server did not start within {SECONDS_TO_START} s; see {log}.")
        yield url
    finally:
        server.terminate()
        server.wait()


def answers(url):
    try:
        return httpx.get(f"{url}/models", trust_env=False).is_success
    except httpx.HTTPError:
        return False


SERVERS = {"llama.cpp": llama_cpp, "ollama": ollama}
