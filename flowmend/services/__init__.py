"""What the worker does for each of the plugin's filters and readers."""
