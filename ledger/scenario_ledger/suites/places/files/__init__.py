"""A suite in one file or in several."""
