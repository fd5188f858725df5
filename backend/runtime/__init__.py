"""Where compiled code runs, and where it is kept."""
