"""The sampler of the cost models, which have no gradient."""
