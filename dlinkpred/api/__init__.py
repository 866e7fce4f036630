"""The public functions, one module a command, and the steps that they share."""
