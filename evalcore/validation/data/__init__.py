"""The checked data of one call, and the folds into which it is split."""
