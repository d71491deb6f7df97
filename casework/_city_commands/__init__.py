"""The subcommands of `civi city`. Each module has HELP, add_arguments and run."""
