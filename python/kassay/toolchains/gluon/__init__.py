"""Gluon, the lower-level language that comes with Triton and shares its JIT."""
