"""Results as tables and figures for a paper."""
