"""The two ways by which markers reach an EEG amplifier or an eye tracker."""
