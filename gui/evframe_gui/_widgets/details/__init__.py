"""For a closer look: further plots, sweeps and comparisons."""
