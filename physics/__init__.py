"""The physics of the tasks, with no input or output."""
