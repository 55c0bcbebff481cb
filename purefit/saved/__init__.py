"""The saved form of a fit: lists, numbers and text, for JSON files and pickles alike.

    results.py         a whole result, written and read
    parametric.py      the fields of every model with coefficients; the lasso's and descent's
    least_squares.py   those of least squares and ridge, streams included
    glm.py             those of a generalised linear model
    smoothers.py       those of local regression and LOWESS
    features.py        the kinds of the features;  reading.py, what the command line knew of them
    parts.py           a basis, a covariance and robust errors, which several of those hold
    fields.py          a reader that checks each field's type and size
    migration*.py      the fields of earlier formats, rewritten as today's

docs/file-format.md describes every field. A function `of_x` writes an x, and `to_x` reads one.
"""
