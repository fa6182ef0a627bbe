"""The claim path against the last release, in alternating runs."""

from pathlib import Path
from statistics import median

from claims import orders_per_second
from load import BUYERS, admit
from report import row
from stack import RELEASED_BIN, Stack, deployment

MEASURES = (
    "claims admitted per second",
    "edge CPU per claim, µs",
    "Redis CPU per claim, µs",
    "backlog drained per second",
    "orders committed per second, everything running",
)


def measure_claim_path(stack: Stack) -> tuple[float, ...]:
    """Returns one value for each of MEASURES."""
    stack.rest()
    run, drain_rate = admit(stack, stack.prepare([stack.open_sale()], BUYERS))
    stack.rest()
    return run.per_second, run.server_us, run.redis_us, drain_rate, orders_per_second(stack)


def regression(stack: Stack, rounds: int, _charts: Path) -> None:
    with deployment(RELEASED_BIN) as released:
        pairs = [(measure_claim_path(stack), measure_claim_path(released)) for _ in range(rounds)]
    for index, measure in enumerate(MEASURES):
        row(measure, median(pair[0][index] for pair in pairs), median(pair[1][index] for pair in pairs))
