"""How sure a fit is: its standard errors, intervals, tests and diagnostics.

The formulas are in `purefit.reference`. Here they are arranged so that they keep their digits.

uncertainty  standard errors, the covariance matrix, and intervals
robust       heteroskedasticity-consistent (HC0 to HC3), clustered and Newey-West covariances
hypotheses   Wald's test, linear combinations, and variance inflation factors
classes      each class against a chosen one
influence    leverage, studentized residuals and Cook's distance
rounding     when residuals are only rounding, so that no error can be estimated
tails        p-values and critical values

prediction_errors has the figures of `evaluate`: mean errors, the ROC curve, the confusion matrix.
"""
