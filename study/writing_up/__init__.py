"""What a paper needs beside its results: the methods paragraph and the shared data set."""
