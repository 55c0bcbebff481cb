"""What keeps the textbook right and quick in doubles."""
