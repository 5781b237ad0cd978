"""The hand span: an imagined ball between the palms."""
