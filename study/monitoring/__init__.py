"""How a session is going, in the terminal, and how it went, on one page."""
