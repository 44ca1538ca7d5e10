"""A mock OAuth provider. It checks PKCE, rotates refresh tokens, and answers Dovecot's introspection."""

import base64
import hashlib
import json
import secrets
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from dovecot import USER


class Provider:
    def __init__(self):
        self.codes = {}
        self.access = set()
        self.refresh = None
        self.tokens = []
        self.rotating = True
        self.failure = None
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.provider = self
        self.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()

    def expire(self):
        """Ends every access token."""
        self.access.clear()

    def revoke(self):
        """Ends the grant."""
        self.expire()
        self.refresh = None

    def behave(self, rotating: bool = True, failure: list | None = None):
        """`failure` is a status and a body for every token request."""
        self.rotating, self.failure = rotating, failure

    def issued(self) -> list[str]:
        return self.tokens

    def _authorize(self, query: dict) -> str:
        code = secrets.token_hex(8)
        self.codes[code] = (query["code_challenge"], query["redirect_uri"], query["client_id"])
        return f"{query['redirect_uri']}?{urlencode({'code': code, 'state': query['state']})}"

    def _token(self, form: dict) -> tuple[int, object]:
        if self.failure:
            return self.failure
        signing_in = form["grant_type"] == "authorization_code"
        if signing_in:
            digest = hashlib.sha256(form["code_verifier"].encode()).digest()
            challenge = base64.urlsafe_b64encode(digest).decode().rstrip("=")
            valid = self.codes.pop(form["code"], None) == (challenge, form["redirect_uri"], form["client_id"])
        else:
            valid = form["refresh_token"] == self.refresh
        if not valid:
            return 400, {"error": "invalid_grant", "error_description": "The grant has ended."}
        reply = {"access_token": self._issue("access"), "token_type": "Bearer", "expires_in": 3600}
        self.access.add(reply["access_token"])
        if signing_in or self.rotating:
            self.refresh = reply["refresh_token"] = self._issue("refresh")
        return 200, reply

    def _issue(self, kind: str) -> str:
        self.tokens.append(f"{kind}-{secrets.token_hex(12)}")
        return self.tokens[-1]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(302)
        self.send_header("Location", self.server.provider._authorize(dict(parse_qsl(urlsplit(self.path).query))))
        self.end_headers()

    def do_POST(self):
        provider = self.server.provider
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if self.path == "/introspect":
            status, reply = 200, {"active": form.get("token") in provider.access, "email": USER}
        else:
            status, reply = provider._token(form)
        body = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
