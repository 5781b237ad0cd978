"""One model for all of a person's conditions, with any cost function."""
