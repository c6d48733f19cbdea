"""From labels to numbers: what each run adds, and the rates that follow."""
