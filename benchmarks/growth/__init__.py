"""Time and peak memory at a usual size and at ten times that. Each module has ``measure()``."""
