"""Runs Dovecot, an SMTP server and a mock OAuth provider on loopback, for the Node and the Rust tests.

usage: serve.py [LINES_FOR_DOVECOT_CONF]

Prints one JSON line with the addresses. Each input line `["imap.deliver", {arguments}]` then calls a
method and is answered by one JSON line. Everything is removed when the input ends, so a test that is
killed leaves nothing behind.
"""

import json
import logging
import signal
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

from dovecot import PASSWORD, USER, Dovecot
from oauth import Provider
from smtp import Smtp


def make_certificates(folder: Path):
    """A CA and a leaf, because rustls refuses a CA's certificate as a server's own."""
    new = "openssl req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256"
    for arguments in [
        "-subj /CN=waybill-test -keyout ca.key -out ca.pem",
        "-subj /CN=localhost -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key "
        "-addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:localhost,IP:127.0.0.1",
    ]:
        subprocess.run(f"{new} {arguments}".split(), cwd=folder, check=True, capture_output=True)


def serve(folder: Path, imap: Dovecot, smtp: Smtp, oauth: Provider):
    addresses = {
        "user": USER,
        "password": PASSWORD,
        "caFile": str(folder / "ca.pem"),
        "imapPort": imap.port,
        "imapTlsPort": imap.tls_port,
        "smtpPort": smtp.port,
        "smtpStarttlsPort": smtp.starttls_port,
        "smtpTlsPort": smtp.tls_port,
        "oauthUrl": oauth.url,
    }
    print(json.dumps(addresses), flush=True)
    servers = {"imap": imap, "smtp": smtp, "oauth": oauth}
    for line in sys.stdin:
        name, arguments = json.loads(line)
        server, method = name.split(".")
        print(json.dumps(getattr(servers[server], method)(**arguments)), flush=True)


def main():
    # aiosmtpd complains of each connection that a test breaks on purpose.
    logging.disable()
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    # Under /tmp, since Dovecot's socket paths must be short.
    with tempfile.TemporaryDirectory(prefix="mail-", dir="/tmp", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        folder.chmod(0o755)
        make_certificates(folder)
        oauth = Provider()
        smtp = Smtp(folder, oauth.access.__contains__)
        imap = Dovecot(folder, f"{oauth.url}/introspect", "".join(sys.argv[1:]))
        try:
            serve(folder, imap, smtp, oauth)
        finally:
            imap._stop()


main()
