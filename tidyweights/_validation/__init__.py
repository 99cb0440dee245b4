"""Validation of arguments: column names, options, and keys that are passed by value."""
