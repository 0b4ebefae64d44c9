"""The results that the commands print, and the figure that they save."""
