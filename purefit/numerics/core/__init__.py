"""What every algorithm is built from. Nothing here knows about a model.

records          named tuples, and `Data`, the rows of a fit
kernels          how C stands in for a Python loop, and how a loop reports its progress
backend          how the user's numbers become columns, without C
columns          ranges, sorting and selection of rows
order_statistics weighted quantiles and medians
dummies          the 0/1 columns of categories
algebra          sums and products of matrices
elimination      Gauss-Jordan inversion, which also finds collinear columns
singular_values  the singular value decomposition
double_double    arithmetic with 32 digits
"""
