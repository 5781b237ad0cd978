"""Walking, or steering, to meet a moving target."""
