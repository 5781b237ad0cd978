"""The session runner, the experiments, and the frontends that draw them."""
