"""The public classes: each checks its parameters, reads its rows, and keeps a record of `results/`.

    base.py            what every model does alike
    parametric.py      the terms and the attributes of the models with coefficients
    least_squares.py   what linear.py's LinearRegression and Ridge share: the fit, and more rows
    lasso.py           ElasticNet and Lasso;  descent.py, GradientDescentRegressor
    glm.py             what the generalised linear models share, such as logistic.py's classifier
    log_linear.py      what poisson.py, negative_binomial.py and gamma.py add: a mean from 0 up
    smoother.py        what local.py's LocallyWeightedRegression and Lowess share

The others are functions that the classes call:

    outputs.py         predictions, checked and put into lists or arrays;  labels.py, classes
    intervals.py       `predict_interval`;  diagnostics.py, `diagnostics`
    statistics.py      the figures of a summary;  glm_statistics.py;  summary.py, how it is shown
    covariances.py     what a summary works out only when asked: covariances, VIFs and tests
    anova.py           `anova`;  contrast.py, `contrast`;  comparison.py, `compare`
    evaluation.py      `evaluate`;  new_rows.py, the blanks for rows that miss a value
    scikit_learn.py    what scikit-learn needs of an estimator
"""
