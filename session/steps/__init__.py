"""A trial as steps: their kinds, their results, and how they are shown and gone through again."""
