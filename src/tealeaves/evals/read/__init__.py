"""Question-level scores: the table that analyses start from, and its readers."""
