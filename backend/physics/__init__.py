"""The models, and the terms of the loss. Everything here is in scaled units."""
