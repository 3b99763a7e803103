"""Tables: reading them, guessing how they are laid out, and writing them."""
