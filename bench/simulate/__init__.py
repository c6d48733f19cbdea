"""A seeded fault simulation: random histories in bad weather must end with the labels of a quiet day."""
