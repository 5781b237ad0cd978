"""The size-belief tasks (Neupärtl 2022, chapter 3)."""
