"""Where the fluid is. Everything here is in the user's units."""
