"""kassay's Python side: the workers for Python compilers and for references."""
