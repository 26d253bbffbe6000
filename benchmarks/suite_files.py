"""Copies of suites with other axes, so that a benchmark measures the bundled kernels and not look-alikes."""

from __future__ import annotations

import itertools
from pathlib import Path

import yaml
from driver import ROOT, Json


def load_suite(path: str | Path, **axes: object) -> Json:
    """Reads a suite (a relative path is under configs/), replaces the given axes, and makes its source absolute."""
    file = ROOT / "configs" / path
    suite: Json = yaml.safe_load(file.read_text())
    suite["kernel"]["source"] = str((file.parent / suite["kernel"]["source"]).resolve())
    suite["axes"].update(axes)
    return suite


def write_suite(suite: Json, folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{suite['name']}.yaml"
    path.write_text(yaml.safe_dump(suite, sort_keys=False))
    return path


def expand(axes: Json) -> list[Json]:
    """Every combination of the axes' values. It takes no notice of a suite's `where`."""
    choices = [
        [
            value if isinstance(value, dict) else {name: value}
            for value in (values if isinstance(values, list) else [values])
        ]
        for name, values in axes.items()
    ]
    return [{name: value for part in parts for name, value in part.items()} for parts in itertools.product(*choices)]
