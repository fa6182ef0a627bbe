"""A real SMTP server that appends each message, as Python's own parser reads it, to a file of JSON lines.

mail_server.py PORT FILE plain|starttls|tls [CERTIFICATE KEY]

FILE.json may hold {"rate": messages per second, "delay": seconds before a message is confirmed}.
FILE.rejected lists each rejected recipient.
"""

import asyncio
import collections
import email
import email.policy
import json
import pathlib
import signal
import ssl
import sys
import time

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

port, inbox, mode, *certificate_and_key = sys.argv[1:]
accepted_times = collections.deque()


def read_options():
    path = pathlib.Path(inbox + ".json")
    return json.loads(path.read_text()) if path.exists() else {}


def is_throttled(rate):
    while accepted_times and accepted_times[0] < time.monotonic() - 1:
        accepted_times.popleft()
    if len(accepted_times) >= rate:
        return True
    accepted_times.append(time.monotonic())
    return False


class Inbox:
    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("nobody"):
            return "550 5.1.1 No such user"
        if address.startswith("unknown"):
            with open(inbox + ".rejected", "a") as lines:
                lines.write(address + "\n")
            return f"550 <{address}>: User unknown"
        if mode != "plain" and not session.authenticated:
            return "530 5.7.0 Authentication required"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        options = read_options()
        if "rate" in options and is_throttled(options["rate"]):
            return "454 Throttling failure: Maximum sending rate exceeded"
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        mail = {
            "to": envelope.rcpt_tos,
            "headers": {name.lower(): str(value) for name, value in message.items()},
            "text": message.get_body(["plain"]).get_content(),
            "html": message.get_body(["html"]).get_content(),
            "is_encrypted": server.transport.get_extra_info("ssl_object") is not None,
        }
        with open(inbox, "a") as lines:
            lines.write(json.dumps(mail) + "\n")
        await asyncio.sleep(options.get("delay", 0))
        return "250 OK"


def authenticate(server, session, envelope, mechanism, login):
    return AuthResult(success=(login.login, login.password) == (b"shop", b"p@ss/word"), handled=False)


options = {}
if mode != "plain":
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(*certificate_and_key)
    options = {"tls_context" if mode == "starttls" else "ssl_context": context}
    options |= {"authenticator": authenticate, "auth_require_tls": mode == "starttls"}
Controller(Inbox(), hostname="127.0.0.1", port=int(port), **options).start()
signal.pause()
