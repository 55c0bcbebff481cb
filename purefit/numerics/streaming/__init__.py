"""Least squares on rows that come in pieces, in memory that does not grow with them.

The rows so far are kept as a triangle: the Cholesky factor of their cross-products.

    pieces.py        the way in: fit earlier triangles and new rows together
    triangles.py     their normal equation
    ranges.py        the range of each column, which stands in for the rows that are gone
    forgetting.py    weights that fade with each later row
    single_rows.py   one more row by Givens rotations;  one_row.py, the loops of that
"""
