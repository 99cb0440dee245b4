"""Evaluation as native polars expressions."""
