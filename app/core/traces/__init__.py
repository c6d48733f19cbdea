"""What spans say, and how they fold into a run."""
