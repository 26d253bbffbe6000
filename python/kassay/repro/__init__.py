"""Writes the repro.py of a Python toolchain from the description that `kassay repro` gives it (docs/repro.md).

It needs only the standard library, and never runs the user's code.
"""
