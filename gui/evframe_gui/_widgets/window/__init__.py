"""The window, its menus, and what holds the pages."""
