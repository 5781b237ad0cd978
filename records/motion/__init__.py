"""The streams of trackers, headsets and depth cameras: writing them, and reading them back."""
