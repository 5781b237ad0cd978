"""From the stimuli of a task to pixels."""
