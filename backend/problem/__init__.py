"""The user's probes, walls and settings, checked and joined into a problem."""
