"""Simulated devices. Each sits beneath its vendor's real library, so the adapters run unchanged."""
