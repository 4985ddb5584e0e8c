"""A timestamp authority on loopback: `openssl ts` behind an HTTP server."""

import subprocess
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

from graftbench.gateway.endpoint import Server

CONFIG = """
[req]
distinguished_name = name
[name]
[root]
basicConstraints = critical, CA:true
[signer]
extendedKeyUsage = critical, timeStamping
[tsa]
default_tsa = authority
[authority]
serial = serial
signer_cert = signer.pem
signer_key = signer.key
certs = root.pem
signer_digest = sha256
default_policy = 1.2.3.4
digests = sha256
"""

KEYS = {"rsa": "rsa:2048", "ec": "ec -pkeyopt ec_paramgen_curve:P-256"}


class Authority:
    """All have the same names in their certificates, so only their keys tell them apart."""

    def __init__(self, folder, key):
        self.folder, self.root = folder, folder / "root.pem"
        (folder / "tsa.cnf").write_text(CONFIG)
        (folder / "serial").write_text("01\n")
        for name, issuer in (("root", ""), ("signer", "-CA root.pem -CAkey root.key")):
            self.openssl(
                f"req -x509 -config tsa.cnf -extensions {name} -newkey {KEYS[key]} -nodes -days 2 "
                f"-subj /CN={name} -keyout {name}.key -out {name}.pem {issuer}"
            )

    def openssl(self, arguments):
        command = ["openssl", *arguments.split()]
        return subprocess.run(command, cwd=self.folder, check=True, capture_output=True).stdout

    def __call__(self, query):
        (self.folder / "query").write_bytes(query)
        return self.openssl("ts -reply -config tsa.cnf -queryfile query")


@contextmanager
def serving(answer, status=200):
    """Yields the URL. `answer` is a function from the bytes of a request to those of its reply."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = answer(self.rfile.read(int(self.headers["content-length"])))
            self.send_response_only(status)
            self.send_header("content-type", "application/timestamp-reply")
            self.send_header("content-length", len(body))
            self.end_headers()
            self.wfile.write(body)

    with Server(0, Handler).running() as url:
        yield url
