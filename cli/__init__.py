"""One module for each command. Slow imports are inside the functions, to keep --help quick."""
