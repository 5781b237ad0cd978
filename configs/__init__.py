"""Protocols, rigs and analysis settings as TOML, with their typed loader."""
