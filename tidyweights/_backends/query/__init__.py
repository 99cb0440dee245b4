"""Query planning that the polars and SQL back ends share."""
