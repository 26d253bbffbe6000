import os
import signal

import kassay
import ops
import pytest
import torch


@pytest.mark.parametrize("reference", [lambda x, w: x * w], ids=["plain"])
@pytest.mark.parametrize("rows", [3, 6])
def test_scale(rows, reference, weight):
    x = torch.randn(rows, 8)
    kassay.check(lambda x: ops.Scale.apply(x, weight), lambda x: reference(x, weight), (x,))


def test_that_fails_early():
    raise OSError("no such device")


def test_two_checks(monkeypatch):
    monkeypatch.setattr(ops, "MOST_ROWS", 1)
    assert kassay.check(lambda x: x * ops.MOST_ROWS, torch.clone, (torch.randn(4),)).verdict == "pass"
    kassay.check(lambda x: os.kill(os.getpid(), signal.SIGSEGV), torch.clone, (torch.randn(4),))


def test_without_a_check():
    assert ops.MOST_ROWS
