"""A repro launches a Gluon kernel as it does one of Triton's."""

from kassay.toolchains.triton.repro import write_launch

__all__ = ["write_launch"]
