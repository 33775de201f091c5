"""From what the model generates to a row that a shop can show."""
