"""Joining the data of several PCs. Sources are only read, and a conflict stops it all."""
