"""The method of adjustment: one ball is moved to another's distance."""
