"""The public classes: check the input, call the reference, hold the result."""
