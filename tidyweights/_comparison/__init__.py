"""The comparisons: input to counts, counts to sums, sums to statistics, and one result table.

`sets`, `texts` and `columns` build a `count_matrix` over the cells of a `design`, and reduce it to
`sums`. `statistics` scores the `pairs`, and `results` adjusts, sorts and converts them.
"""
