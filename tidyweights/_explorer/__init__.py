"""The HTML explorer. Python computes every statistic; the scripts in `page/` render and search."""
