"""Drawing scenes: on the screen, or into pictures for a video."""
