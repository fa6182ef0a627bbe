"""Runs flashsale beside its yardsticks and prints the ratios. Needs Linux and an idle machine."""

import argparse
import resource
from pathlib import Path

from bulk import bulk
from claims import claims, latency, threads
from confirmations import confirmations
from features import features
from locks import locks
from regression import regression
from report import heading
from routes import nginx, routes
from rush import rush
from sizes import sizes
from stack import BIN, deployment
from team import team

GROUPS = {
    group.__name__: group
    for group in (
        rush,
        claims,
        threads,
        latency,
        routes,
        nginx,
        bulk,
        features,
        team,
        sizes,
        confirmations,
        regression,
        locks,
    )
}

parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(GROUPS)}; all by default")
parser.add_argument("--rounds", type=int, default=9, help="alternating runs behind each median (default: 9)")
parser.add_argument("--charts", type=Path, default=BIN.parent / "charts", help="the folder to draw charts in")
options = parser.parse_args()
if unknown := set(options.groups) - set(GROUPS):
    parser.error(f"no such group: {', '.join(unknown)}")

_, max_files = resource.getrlimit(resource.RLIMIT_NOFILE)
resource.setrlimit(resource.RLIMIT_NOFILE, (max_files, max_files))
for name in options.groups or GROUPS:
    heading(name)
    with deployment() as stack:
        GROUPS[name](stack, options.rounds, options.charts)
        print(f"\nThe audit of {stack.audit()} sales is clean.", flush=True)
