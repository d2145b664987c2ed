"""The `croupier` command line. Commands import what is heavy when they run, so --help is quick."""
