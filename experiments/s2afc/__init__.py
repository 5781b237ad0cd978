"""S-2AFC: which of two sizes looks right?"""
