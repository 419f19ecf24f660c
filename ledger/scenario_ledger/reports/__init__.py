"""One report model, rendered for people and for machines."""
