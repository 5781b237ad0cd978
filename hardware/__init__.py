"""Devices, behind small interfaces. Importing a module here loads no vendor library."""
