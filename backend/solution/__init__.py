"""A trained flow, and its archive."""
