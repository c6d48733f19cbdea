"""What happened, stored. Every way in writes a fact here and then has its runs relabeled."""
