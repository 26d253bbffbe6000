"""The Python side of `kassay audit`: runs one test as it is told to, and says what happened. C++ judges."""
