"""Triton."""

# For Adapter.compiler_frames.
COMPILER_FRAMES = r"triton/compiler/compiler\.py:compile$"
