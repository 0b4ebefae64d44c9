"""The public calls on predictions. Each checks its options, places its data, and runs a method."""
