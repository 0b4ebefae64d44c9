"""Run a call's splits, fits and intervals from the host, or as one program on a device."""
