"""`compare_columns`: each column as integer codes, and those codes as features and tests.

An *atom* is a group of a column's values that no feature divides. Rows are counted by atom, in
memory or on an engine, and every feature and denominator is a union of atoms.
"""
