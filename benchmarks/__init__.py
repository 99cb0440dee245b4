"""Benchmarks. Run them from the clone's root, as `python -m benchmarks.speed`."""
