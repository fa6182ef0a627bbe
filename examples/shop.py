"""The four things that a shop does for flashsale, with only Python's standard library.

    PORT=3000 FLASHSALE_URL=http://127.0.0.1:8080 python3 shop.py

It also reads FLASHSALE_SHOP_SECRET, FLASHSALE_ORDERS_TOKEN, FLASHSALE_ADMIN_URL and
FLASHSALE_WEBHOOK_SECRET. The login and the payment are pretence; put your own in their place.
"""

import base64
import hmac
import json
import os
import secrets
import time
from html import escape
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.error import HTTPError
from urllib.parse import parse_qsl, quote, unquote, urlsplit
from urllib.request import Request, urlopen

# Order id -> the order as last heard of. A real shop keeps this in its database.
orders: dict[str, dict[str, Any]] = {}

# Reloading repeats the request with the same payment id.
TRY_AGAIN = "We could not finish that. Please reload this page; you will not be charged twice."


def base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def shop_token(customer: str) -> str:
    """Step 1: vouch for a signed-in customer. Any JWT library does the same."""
    claims = {"sub": customer, "aud": "flashsale", "exp": int(time.time()) + 120}
    content = ".".join(base64url(json.dumps(part).encode()) for part in ({"alg": "HS256"}, claims))
    signature = hmac.digest(os.environ["FLASHSALE_SHOP_SECRET"].encode(), content.encode(), "sha256")
    return f"{content}.{base64url(signature)}"


def call_order(order: str, action: str = "", body: object = None) -> tuple[int, dict[str, Any]]:
    """Every call on an order is safe to repeat, so an unknown outcome is simply tried again."""
    url = f"{os.environ['FLASHSALE_ADMIN_URL']}/v1/orders/{quote(order, safe='')}{action}"
    headers = {"Authorization": f"Bearer {os.environ['FLASHSALE_ORDERS_TOKEN']}"}
    for _ in range(5):
        try:
            with urlopen(Request(url, json.dumps(body).encode() if action else None, headers), timeout=10) as reply:
                return reply.status, json.load(reply)
        except HTTPError as refusal:
            if refusal.code != 503:
                return refusal.code, json.load(refusal)
        except OSError:
            pass
        time.sleep(1)
    return 503, {}


def is_genuine(webhook_id: str, timestamp: str, signatures: str, body: bytes) -> bool:
    """The Standard Webhooks check, which its libraries also do."""
    key = base64.b64decode(os.environ["FLASHSALE_WEBHOOK_SECRET"].removeprefix("whsec_"))
    expected = b"v1," + base64.b64encode(hmac.digest(key, f"{webhook_id}.{timestamp}.".encode() + body, "sha256"))
    is_recent = timestamp.isdecimal() and abs(time.time() - int(timestamp)) < 300
    return is_recent and any(hmac.compare_digest(expected, offered) for offered in signatures.encode().split())


class Shop(BaseHTTPRequestHandler):
    def customer(self) -> str | None:
        """Pretence: whoever the cookie names."""
        cookie = SimpleCookie(self.headers.get("Cookie", "")).get("customer")
        return unquote(cookie.value) if cookie else None

    def query(self, name: str) -> str:
        return dict(parse_qsl(urlsplit(self.path).query)).get(name, "")

    def answer(self, status: int, text: str, **headers: str) -> None:
        self.send_response(status)
        for name, value in {"Content-Type": "text/html; charset=utf-8", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def own_order(self) -> dict[str, Any] | None:
        """Step 2: the link proves nothing. Read the order, and check whose it is."""
        status, order = call_order(self.query("order"))
        if status == 200 and order["buyer"] == self.customer():
            return order
        if status in (200, 404):
            self.answer(404, "You have no such order.")
        else:
            self.log_error("reading an order gave %d", status)
            self.answer(503, TRY_AGAIN)
        return None

    def sign_in(self) -> None:
        """Anyone can write `return_to`, so a token goes there only if it is one of the edge's pages."""
        customer = self.query("name").strip() or self.customer()
        if not customer:
            kept = (f'<input type=hidden name={n} value="{escape(self.query(n))}">' for n in ("sale", "return_to"))
            form = f"<form>{''.join(kept)}<label>Any name <input name=name required></label> <button>Sign in</button>"
            return self.answer(200, form)
        pages = f"{os.environ['FLASHSALE_URL']}/s/"
        asked = self.query("return_to").partition("#")[0]
        is_ours = asked.startswith(pages) and asked.isascii() and asked.isprintable()
        page = asked if is_ours else pages + quote(self.query("sale"), safe="")
        cookie = {"Set-Cookie": f"customer={quote(customer, safe='')}; HttpOnly; SameSite=Lax"}
        return self.answer(303, "", Location=f"{page}#token={shop_token(customer)}", **cookie)

    def do_GET(self) -> None:
        if self.path.startswith("/sign-in"):
            self.sign_in()
        elif (order := self.own_order()) and order["state"] == "reserved":
            price = f"{order['quantity']} x {order['unit_price']} {order['currency']}"
            # One id per payment, not per order, so that a second tab cannot pay again.
            action = f"?order={order['id']}&amp;payment={secrets.token_hex(16)}"
            self.answer(200, f'<form method=post action="{action}">{price} <button>Pay</button></form>')
        elif order:
            self.answer(200, f"This order is {order['state']}.")

    def do_POST(self) -> None:
        if self.path == "/webhook":
            return self.webhook()
        order = self.own_order()
        if not order:
            return None
        # Step 3: authorise the payment (pretence), confirm with its id, and only then capture it.
        status, _ = call_order(order["id"], "/confirm", {"reference": self.query("payment")})
        outcomes = {200: "Paid. Thank you!", 409: "This order is closed or already paid. This payment was not taken."}
        return self.answer(status, outcomes.get(status, TRY_AGAIN))

    def webhook(self) -> None:
        """Step 4: events may repeat and overtake each other, so keep the highest version."""
        body = self.rfile.read(min(max(int(self.headers.get("Content-Length", "0")), 0), 65536))
        webhook_id, timestamp, signatures = (
            self.headers.get(f"webhook-{n}", "") for n in ("id", "timestamp", "signature")
        )
        if not is_genuine(webhook_id, timestamp, signatures, body):
            return self.answer(401, "")
        order = json.loads(body)["data"]
        if order["version"] > orders.get(order["id"], {}).get("version", 0):
            orders[order["id"]] = order
            print(f"order {order['id']} is {order['state']}", flush=True)
        return self.answer(204, "")


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(os.environ.get("PORT", "3000"))), Shop).serve_forever()
