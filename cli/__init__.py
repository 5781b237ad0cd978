"""The commands: arguments in, messages out. Slow imports wait until a command runs."""
