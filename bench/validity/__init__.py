"""Do the defaults hold their level? Run: python -m bench.validity."""
