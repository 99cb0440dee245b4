"""The expression graph in which measures are written, and which back ends evaluate."""
