"""The models, each a function from trials to a result, and the report."""
