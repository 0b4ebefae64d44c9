"""The methods: intervals and tests for an `Estimand`, and the table of defaults."""
