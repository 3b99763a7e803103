"""Speed as ratios to a peer or a baseline. Each module has ``measure()``."""
