"""A folder for each Python toolchain: its descriptor, its adapter and its repro writer."""
