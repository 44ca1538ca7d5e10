"""A real SMTP server (aiosmtpd) whose replies tests can choose."""

import asyncio
import base64
import email
import email.policy
import ssl
import threading
from pathlib import Path

from aiosmtpd.smtp import SMTP, AuthResult

from dovecot import PASSWORD, USER


class Smtp:
    """Listens three times: in the clear with no login needed, with STARTTLS, and with TLS."""

    def __init__(self, folder: Path, accepts_token):
        self.mails = []
        self.replies = {}
        self.accepts_token = accepts_token
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(folder / "server.pem", folder / "server.key")
        self.loop = asyncio.new_event_loop()
        self.port = self._listen(None, auth_require_tls=False)
        self.starttls_port = self._listen(None, tls_context=tls, require_starttls=True, auth_required=True)
        self.tls_port = self._listen(tls, auth_require_tls=False, auth_exclude_mechanism=["PLAIN"])
        threading.Thread(target=self.loop.run_forever, daemon=True).start()

    def _listen(self, tls, **options) -> int:
        def session():
            return SMTP(self, hostname="localhost", authenticator=self._authenticate, loop=self.loop, **options)

        server = self.loop.run_until_complete(self.loop.create_server(session, "127.0.0.1", 0, ssl=tls))
        return server.sockets[0].getsockname()[1]

    def received(self) -> list[dict]:
        return self.mails

    def answer(self, to: str, reply: str = ""):
        """Sets the reply to an address, to "AUTH" or to "DATA". "cut" hangs up, and "" accepts again.

        For "DATA", "cut" and "silence" come after the mail was stored."""
        self.replies[to] = reply

    def _scripted(self, server, to: str) -> str:
        if self.replies.get(to) == "cut":
            server.transport.abort()
        return self.replies.get(to, "")

    def _authenticate(self, server, session, envelope, mechanism, login):
        if reply := self.replies.get("AUTH"):
            return AuthResult(success=False, handled=False, message=reply)
        return AuthResult(success=tuple(login) == (USER.encode(), PASSWORD.encode()), handled=False)

    async def auth_XOAUTH2(self, server, arguments):
        token = base64.b64decode(arguments[1]).decode().split("auth=Bearer ")[1].strip("\x01")
        if self.accepts_token(token):
            return AuthResult(success=True)
        await server.challenge_auth('{"status":"401"}')
        return AuthResult(success=False, handled=False)

    async def handle_MAIL(self, server, session, envelope, address, options):
        if reply := self._scripted(server, address):
            return reply
        envelope.mail_from = address
        return "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):
        if reply := self._scripted(server, address):
            return reply
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if self.replies.get("DATA", "")[:1].isdigit():
            return self.replies["DATA"]
        mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
        self.mails.append(
            {
                "from": envelope.mail_from,
                "to": envelope.rcpt_tos,
                "subject": mail["subject"],
                "headers": {name.lower(): value for name, value in mail.items()},
                "text": mail.get_body(("plain",)).get_content().replace("\r\n", "\n"),
                "html": (html := mail.get_body(("html",))) and html.get_content().replace("\r\n", "\n"),
                "files": [
                    {
                        "name": file.get_filename(),
                        "type": file.get_content_type(),
                        "base64": base64.b64encode(file.get_payload(decode=True)).decode(),
                    }
                    for file in mail.iter_attachments()
                ],
                "raw": envelope.content.decode(errors="replace"),
            }
        )
        if self._scripted(server, "DATA") == "silence":
            await asyncio.Event().wait()
        return f"250 2.0.0 Queued as {len(self.mails)}"
