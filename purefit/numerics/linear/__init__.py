"""Least squares and ridge, by the normal equation. Other models solve their steps here too.

normal_equation  form and invert the cross-products, on columns that keep their digits
dependence       which columns are collinear, but for the rounding of the data
pivoting         which to leave out, where many are all but collinear
refinement       `least_squares`: the solution, corrected from its residuals if need be
least_norm       the finished fit; among equally good ones, that of the least coefficients
reduced_rows     the triangle that a fit keeps of its rows
covariance       what the standard errors need of the equation
wide             more terms than rows: a smaller problem with the same answer
far_targets      refuse a fit in which one huge value of y hides the others
"""
