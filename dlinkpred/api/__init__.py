"""Each command as a function: check everything, do the work, write the outputs."""
