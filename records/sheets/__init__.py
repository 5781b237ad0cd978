"""Reading the tables that people and other programs write, as rows of text."""
