"""The scripts behind docs/results/. Run one from the top of the clone: python -m benchmarks.speed"""
