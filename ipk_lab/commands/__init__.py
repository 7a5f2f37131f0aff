"""One module for each subcommand of `ipk`, with a function `run(arguments)`."""
