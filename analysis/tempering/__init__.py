"""The sampler for PyMC models that have no gradient. `fit` calls it."""
