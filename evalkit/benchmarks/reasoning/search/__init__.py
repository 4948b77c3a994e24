"""`evalkit levels`: the level at which a model falls to 50%, in each family."""
