"""`kassay.check`. It describes a call as a suite, and then serves as that suite's worker. The program judges."""
