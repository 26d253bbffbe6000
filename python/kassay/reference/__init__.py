"""Runs the Python functions that suites give as references and inputs."""
