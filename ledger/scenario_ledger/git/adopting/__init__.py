"""Recording the past that a suite has in git."""
