"""Real targets for notices, on loopback."""

import json
from email import message_from_bytes, policy

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from scripts.local_cluster import free_port
from tests.site import Reply

SECRET = "s3cr3tw0rd"


class Hook:
    """A webhook, which answers with `status`."""

    def __init__(self, site):
        self.status = 200
        self.messages = []
        self.longest = 100_000
        self.url = site.url(f"/hooks/{SECRET}")
        self.site = site
        site.fallback = self._answer

    def _answer(self, hit):
        if hit.method == "GET":
            return Reply("Sign in")
        status = self.status if len(hit.body) < self.longest else 413
        if status == 200:
            self.messages.append(json.loads(hit.body))
        return Reply(status=status, headers={"Location": "/login"})

    @property
    def news(self):
        """The titles, without the names of their sites."""
        return [each["title"].partition(": ")[2] for each in self.messages]


class Mailbox:
    """An SMTP server that wants a password."""

    def __init__(self):
        self.mails = []
        port = free_port()
        self.url = f"mailto://spidey:{SECRET}@127.0.0.1:{port}?from=spidey@site.test&to=web@site.test"
        self.server = Controller(self, "127.0.0.1", port, authenticator=self._authenticate, auth_require_tls=False)

    @staticmethod
    def _authenticate(server, session, envelope, mechanism, login):
        return AuthResult(success=login.password == SECRET.encode(), handled=False)

    async def handle_DATA(self, server, session, envelope):
        self.mails.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"
