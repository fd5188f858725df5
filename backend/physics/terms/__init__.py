"""The terms that every model's loss may have. Each model adds its own."""
