"""Proposes ever smaller versions of a kernel's source. harness/reduce decides which of them hold."""
