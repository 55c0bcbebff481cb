"""Fits that resist outliers in y. Each runs the loop of `reference/` on well-conditioned columns.

columns.py     those columns, and the way back to the user's coefficients
robust.py      Huber's loss and the bisquare
quantiles.py   quantile regression
powell.py      its standard errors
"""
