"""Published and reference results on public data. Each module has ``measure(data)``."""
