"""An example plugin for evframe."""
