"""What the user's data are: containers, columns, categories, dates and terms."""
