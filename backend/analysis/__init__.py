"""What follows from a solution: loads, checks, expected errors and suggestions."""
