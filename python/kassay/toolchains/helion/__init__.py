"""Helion, which compiles through Triton."""
