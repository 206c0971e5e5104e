"""What the subcommands do. `cli` imports each only when it is run."""
