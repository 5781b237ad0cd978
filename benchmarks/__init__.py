"""Measurements that are too long or too noisy for the tests. See docs/benchmarks.md."""
