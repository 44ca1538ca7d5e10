"""A real Dovecot in a temporary folder, and what tests do to its mailboxes."""

import contextlib
import email
import email.policy
import grp
import imaplib
import os
import pwd
import re
import shutil
import socket
import string
import subprocess
import time
from pathlib import Path

USER = "reader@example.test"
PASSWORD = "mail-pa55word"
PASSWORDS = f"""\
{USER}:{{PLAIN}}{PASSWORD}
accents@example.test:{{PLAIN}}pä"ß\\wort
busy@example.test:{{PLAIN}}{PASSWORD}::::::userdb_tempfail
locked@example.test:{{PLAIN}}{PASSWORD}::::::nologin
"""


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def program(name: str) -> str:
    found = shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin:/usr/local/sbin")
    if not found:
        raise SystemExit(f"{name} is missing: `make test` installs Dovecot")
    return found


class Dovecot:
    def __init__(self, folder: Path, introspection_url: str, extra: str):
        self.folder = folder
        self.conf = folder / "dovecot.conf"
        self.maildir = folder / "home/reader/Maildir"
        # Dovecot refuses to keep mail as root.
        self.owner = pwd.getpwnam("nobody") if os.getuid() == 0 else pwd.getpwuid(os.getuid())
        (folder / "home").mkdir()
        os.chown(folder / "home", self.owner.pw_uid, self.owner.pw_gid)
        (folder / "passwords").write_text(PASSWORDS, encoding="utf-8")
        (folder / "oauth.conf").write_text(
            f"introspection_mode = post\nintrospection_url = {introspection_url}\n"
            "username_attribute = email\nactive_attribute = active\nactive_value = true\n"
        )
        # Another test may take a port between our choosing it and Dovecot's binding it.
        if not any(self._start(extra) for _ in range(3)):
            raise SystemExit("Dovecot did not start")

    def _start(self, extra: str) -> bool:
        self.port, self.tls_port = free_port(), free_port()
        as_root = os.getuid() == 0
        template = string.Template(Path(__file__).with_name("dovecot.conf").read_text())
        self.conf.write_text(
            template.substitute(
                folder=self.folder,
                port=self.port,
                tls_port=self.tls_port,
                uid=self.owner.pw_uid,
                gid=self.owner.pw_gid,
                internal_user="dovecot" if as_root else self.owner.pw_name,
                internal_group="dovecot" if as_root else grp.getgrgid(os.getgid()).gr_name,
                login_user="dovenull" if as_root else self.owner.pw_name,
                extra=extra,
            )
        )
        self.process = subprocess.Popen([program("dovecot"), "-F", "-c", self.conf], stdin=subprocess.DEVNULL)
        while self.process.poll() is None:
            if (self.folder / "run/master.pid").exists():
                return True
            time.sleep(0.02)
        return False

    def _stop(self):
        self.process.terminate()
        self.process.wait()

    @contextlib.contextmanager
    def _client(self, mailbox: str | None = None):
        with imaplib.IMAP4("127.0.0.1", self.port, timeout=120) as client:
            client.login(USER, PASSWORD)
            if mailbox:
                ok(client.select(f'"{mailbox}"'))
            yield client

    def _file(self, name: str, raw: bytes):
        path = self.maildir / "cur" / f"{name}.test:2,"
        path.write_bytes(raw)
        os.chown(path, self.owner.pw_uid, self.owner.pw_gid)

    # Mailbox names are given as IMAP spells them, in modified UTF-7.

    def create(self, mailbox: str):
        with self._client() as client:
            ok(client.create(f'"{mailbox}"'))

    def deliver(self, raw: str = "", path: str = "", mailbox: str = "INBOX", flags: str = "", arrived: int = 0) -> int:
        """Adds a mail, given as text or as a file, and returns its UID. `arrived` is a Unix time."""
        mail = Path(path).read_bytes() if path else raw.encode()
        with self._client() as client:
            return append(client, mailbox, mail, flags, arrived)

    def replace(self, mailbox: str, mails: list[tuple[str, int]]) -> list[int]:
        """Makes a folder anew from texts and arrival times, as a migration does, and returns the UIDs."""
        with self._client() as client:
            client.delete(f'"{mailbox}"')
            ok(client.create(f'"{mailbox}"'))
            return [append(client, mailbox, raw.encode(), "", arrived) for raw, arrived in mails]

    def move(self, uid: int, to: str, mailbox: str = "INBOX") -> int:
        """Returns the mail's new UID."""
        with self._client(mailbox) as client:
            ok(client.uid("MOVE", str(uid), f'"{to}"'))
            return int(client.response("COPYUID")[1][0].split()[-1])

    def rename(self, mailbox: str, to: str):
        with self._client() as client:
            ok(client.rename(mailbox, to))

    def fill(self, count: int, size: int = 2000):
        """Puts many mails in the inbox, much faster than `deliver`."""
        self.messages()
        body = "A line of a mail that is long enough to be of the usual length.\n" * (size // 64)
        for n in range(count):
            head = f"From: s{n % 500}@example.org\nSubject: Old {n}\nMessage-ID: <old-{n}@example.org>\n"
            self._file(str(1_000_000 + n), f"{head}Date: Mon, 5 Jan 2026 10:00:00 +0000\n\n{body}".encode())
        with self._client("INBOX"):
            pass

    def messages(self, mailbox: str = "INBOX") -> list[dict]:
        with self._client(mailbox) as client:
            reply = ok(client.uid("FETCH", "1:*", "(UID FLAGS BODY.PEEK[HEADER])"))
        return [
            {
                "uid": int(re.search(rb"UID (\d+)", line)[1]),
                "flags": sorted(flag.decode() for flag in imaplib.ParseFlags(line) if flag != rb"\Recent"),
                "subject": email.message_from_bytes(head, policy=email.policy.default)["subject"],
            }
            for line, head in (part for part in reply if isinstance(part, tuple))
        ]

    def remove(self, uid: int, mailbox: str = "INBOX"):
        with self._client(mailbox) as client:
            ok(client.uid("STORE", str(uid), "+FLAGS", r"(\Deleted)"))
            ok(client.uid("EXPUNGE", str(uid)))

    def kick(self):
        """Cuts every connection."""
        subprocess.run([program("doveadm"), "-c", self.conf, "kick", USER], capture_output=True)

    def renumber(self, first: str = ""):
        """Gives the inbox a new UIDVALIDITY and new UIDs. The mail `first` is added as UID 1."""
        self.kick()
        if first:
            self._file("1", first.encode())
        for path in [self.maildir / "dovecot-uidlist", *self.maildir.glob("dovecot*.index*")]:
            path.unlink(missing_ok=True)

    def readable(self, containing: str, readable: bool):
        """Makes Dovecot fail, or stop failing, to read the inbox's mails that contain a text."""
        for path in [*self.maildir.glob("cur/*"), *self.maildir.glob("new/*")]:
            path.chmod(0o600)
            if not readable and containing.encode() in path.read_bytes():
                path.chmod(0)

    def log(self) -> str:
        """Has a line for each login, and `body_count=N` for each connection that has ended."""
        return (self.folder / "dovecot.log").read_text()


def append(client: imaplib.IMAP4, mailbox: str, mail: bytes, flags: str, arrived: int) -> int:
    # Otherwise imaplib's separate last line waits 40 ms for an acknowledgement.
    client.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    reply = ok(client.append(f'"{mailbox}"', flags or None, arrived or None, mail))
    return int(re.search(rb"APPENDUID \d+ (\d+)", reply[0])[1])


def ok(reply):
    status, data = reply
    if status != "OK":
        raise RuntimeError(data)
    return data
