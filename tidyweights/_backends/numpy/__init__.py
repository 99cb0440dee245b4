"""Evaluation on NumPy arrays with factorized keys, for tables in memory."""
