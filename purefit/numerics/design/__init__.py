"""The design matrix: which columns a fit works on, and the way back to the user's coefficients.

The user's own terms, such as x and x², are the original terms, with the coefficients c. The shifted
terms have each x moved near 0, and the coefficients b. The basis may also have nearly collinear
columns replaced by their residuals, and has the coefficients u. All three give the same fits.

terms         the products of features in a model, and which of them can be shifted
basis         the shifts, scales and replacements
replacements  from u to b, and back
coefficients  from u to a fitted function and to c; a penalty on c
loops         cross-products, fitted values and residuals, in a pass over the rows
moments       means and standard deviations
one_row       the prediction for a single row
"""
