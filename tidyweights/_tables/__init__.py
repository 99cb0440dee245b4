"""Functions on count tables: counting, completing, ranking and sparse matrices."""
