"""Playing scenarios side by side."""

import concurrent.futures
import random
import sys

from tests.pool import production, scenarios, workflows
from tests.pool.topology import SITE

SCENARIOS = {**scenarios.SCENARIOS, **production.SCENARIOS, **workflows.SCENARIOS}


def play(names):
    """Run scenarios side by side; return the names of those that failed."""
    with concurrent.futures.ThreadPoolExecutor(len(names)) as threads:
        errors = {n: f.exception() for n, f in [(n, threads.submit(SCENARIOS[n], n)) for n in names]}
    for name, error in errors.items():
        if error:
            print(f"pool: scenario {name} failed: {error}", file=sys.stderr)
    return [name for name, error in errors.items() if error]


def play_all():
    rounds = [  # the scenarios of one round do not disturb each other
        "ok exit-nonzero signalled missing-input missing-output bad-executable local startd-restart",
        "memory remove hold-release rank-preempt preempt-policy starter-killed shadow-killed shadow-hung "
        "shadow-exceptions wrapper-error dag",
        "black-hole",
        " ".join(production.SCENARIOS),
        "schedd-crash vacate",
        "net-reconnect net-lease-expired",
    ]
    if SITE["seed"]:
        random.Random(SITE["seed"]).shuffle(rounds)
    return [n for r in ["same-id", *rounds, "leak never-matches claimed-idle long"] for n in play(r.split())]
