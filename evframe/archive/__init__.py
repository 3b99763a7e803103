"""Projects and models: what they hold, and how that is stored."""
