"""The subcommands of `civi cases`. Each is a module with `HELP`, `add_arguments(parser)` and `run(out, **options)`."""
