"""What the app shows. Widgets follow the state, and hold no mathematics."""
