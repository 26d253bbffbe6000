"""Condenses a run's ids, verdicts and signatures into a few lines for each suite.

pins.py RESULTS_FOLDER...    prints them, to be stored as a release's verdicts.json
"""

import collections
import hashlib
import json
import sys
from pathlib import Path


def digest(lines):
    return hashlib.sha256("\n".join(sorted(lines)).encode()).hexdigest()[:16]


def by_suite(variants):
    suites = collections.defaultdict(list)
    for variant in variants:
        suites[variant["suite"]].append(variant)
    return dict(sorted(suites.items()))


def pin_ids(variants):
    return {
        suite: f"{len(listed)} {digest(variant['id'] for variant in listed)}"
        for suite, listed in by_suite(variants).items()
    }


def pin_verdicts(variants):
    """For each suite and each verdict with its signature, the number of variants and a digest of their ids."""
    pins = {}
    for suite, results in by_suite(variants).items():
        ids = collections.defaultdict(list)
        for result in results:
            ids[f"{result['verdict']} {result['signature']}".strip()].append(result["id"])
        pins[suite] = {outcome: f"{len(those)} {digest(those)}" for outcome, those in sorted(ids.items())}
    return pins


if __name__ == "__main__":
    runs = [json.loads(Path(folder, "results.json").read_text()) for folder in sys.argv[1:]]
    print(json.dumps(pin_verdicts([variant for run in runs for variant in run["variants"]]), indent=1))
