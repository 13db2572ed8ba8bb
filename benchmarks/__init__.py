"""Benchmarks, scale runs and the chaos run. See docs/performance.md."""
