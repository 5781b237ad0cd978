"""What the simulated person in interception timing and the analysis both assume."""

LAPSE_SPAN = 2.0
