"""The questions that users ask, and the place where defaults are chosen."""
