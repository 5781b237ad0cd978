"""What a task's responses should look like, for the live view and the quality report."""
