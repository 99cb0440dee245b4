"""Evaluation as one SQL statement, for DuckDB and Spark."""
