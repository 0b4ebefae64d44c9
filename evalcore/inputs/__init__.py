"""From what users pass to checked arrays: labels, scores, layouts, and the sampling design."""
