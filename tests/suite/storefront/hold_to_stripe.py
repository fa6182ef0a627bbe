"""Holds recorded calls and events to Stripe's own package: its types of parameters, and its verifier.

Reads {"calls", "events", "secret"}, and the path of the Rust file with Stripe's closed lists.
Prints the names of the types that it checked.
"""

import json
import re
import sys
import types
import typing

import stripe
import typing_extensions
from stripe import params
from stripe.params import checkout

PARAMETERS = {
    "POST /v1/checkout/sessions": checkout.SessionCreateParams,
    "GET /v1/checkout/sessions": checkout.SessionListParams,
    "GET /v1/checkout/sessions/ID": checkout.SessionRetrieveParams,
    "POST /v1/checkout/sessions/ID/expire": checkout.SessionExpireParams,
    "POST /v1/payment_intents": params.PaymentIntentCreateParams,
    "GET /v1/payment_intents/ID": params.PaymentIntentRetrieveParams,
    "POST /v1/payment_intents/ID/capture": params.PaymentIntentCaptureParams,
    "POST /v1/payment_intents/ID/cancel": params.PaymentIntentCancelParams,
    "GET /v1/payment_intents": params.PaymentIntentListParams,
    "POST /v1/refunds": params.RefundCreateParams,
    "GET /v1/refunds": params.RefundListParams,
    "GET /v1/disputes": params.DisputeListParams,
    "GET /v1/webhook_endpoints": params.WebhookEndpointListParams,
}


def nested(form):
    tree = {}
    for name, value in form.items():
        *path, last = name.replace("]", "").split("[")
        branch = tree
        for key in path:
            branch = branch.setdefault(key, {})
        branch[last] = value
    return tree


def fits(value, kind, scope):
    origin, arguments = typing_extensions.get_origin(kind), typing_extensions.get_args(kind)
    if isinstance(kind, (str, typing.ForwardRef)):
        source = getattr(kind, "__forward_arg__", kind).replace("UntypedStripeObject[str]", "dict[str, str]")
        return fits(value, eval(source, scope), scope)
    if origin in (typing_extensions.NotRequired, typing.Union, types.UnionType):
        return any(fits(value, choice, scope) for choice in arguments)
    if origin in (typing.Literal, typing_extensions.Literal):
        return value in arguments
    if origin in (list, dict):
        return isinstance(value, dict) and all(fits(element, arguments[-1], scope) for element in value.values())
    if typing_extensions.is_typeddict(kind):
        fields = kind.__annotations__
        is_complete = isinstance(value, dict) and kind.__required_keys__ <= value.keys()
        return is_complete and all(name in fields and fits(given, fields[name], scope) for name, given in value.items())
    patterns = {str: ".+", int: r"\d+", bool: "true|false"}
    return isinstance(value, str) and kind in patterns and re.fullmatch(patterns[kind], value) is not None


def is_valid(form, kind):
    return fits(nested(form), kind, vars(sys.modules[kind.__module__]))


def read_rust_list(name):
    with open(sys.argv[1]) as source:
        return set(re.search(name + r': &str = "([^"]*)"', source.read())[1].replace("\\", "").split())


def read_literals(kind, field):
    return set(re.findall(r"'([\w-]+)'", str(kind.__annotations__[field])))


shipping = checkout.SessionCreateParamsShippingAddressCollection
assert read_rust_list("SHIPPING_COUNTRIES") == read_literals(shipping, "allowed_countries")
assert read_rust_list("LOCALES") | {"auto"} == read_literals(checkout.SessionCreateParams, "locale")
recorded = json.load(sys.stdin)
checked = set()
for call in recorded["calls"]:
    kind = PARAMETERS[call["method"] + " " + re.sub(r"/(cs|pi)_\w+", "/ID", call["path"])]
    assert call["version"] == stripe.api_version, call
    assert is_valid(call["params"], kind), call
    assert not is_valid({**call["params"], "unheard_of": "1"}, kind)
    checked.add(kind.__name__)
for body, signature in recorded["events"]:
    event = stripe.Webhook.construct_event(body, signature, recorded["secret"])
    assert f"'{event.type}'" in str(params.WebhookEndpointCreateParams.__annotations__["enabled_events"])
print(" ".join(sorted(checked)))
