"""The `upheld` command, a module for each subcommand."""
