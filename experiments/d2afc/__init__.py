"""D-2AFC: which of two balls is closer?"""
