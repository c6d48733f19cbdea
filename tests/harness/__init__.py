"""Runs Upheld for tests, the demo and the benchmarks: in this process, or as its real processes."""
