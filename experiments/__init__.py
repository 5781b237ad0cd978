"""The tasks that come with belieflab, one in each folder that has a ``task.py``."""
