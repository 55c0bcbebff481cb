"""What the user's data are: containers, columns, categories, dates and terms.

The way in, for a fit:

    selection.py    the arguments           ->  the rows that count: no gaps, and some weight
    containers.py   any container           ->  a Table of raw columns
    discovery.py    each raw column         ->  a Feature; after the fit, matching.py finds it again
    encoding.py     features                ->  columns of numbers
    frame.py        those, y, the weights   ->  one Frame, with any exposure and groups
    layout.py       `degree` and `terms`    ->  products of those columns, by products.py

**Giving a model columns.** X may be a dict whose values are sequences, or these, which cost no
Python object for each row:

    categories.Categorical(codes, categories, ordered=True)    also as a classifier's y
    dates.Dates(days, kind="date", text_format=None)

`date_text.read_date(text, text_format)` gives the days and the kind of one cell of text.

**Asking a fitted model.** `model.features_` lists a `features.Feature` for each raw column, in
training order: its name, kind, categories and baseline. `model.factors_` has, for each of
`term_names_`, the list of `products.Factor`s whose product the term is. Both survive saving, and a
file that the command line wrote in format 1 has them too.

>>> from purefit import LinearRegression
>>> X = {"area": [1, 2, 3, 4, 6], "city": ["Bern", "Oslo", "Bern", "Oslo", "Oslo"]}
>>> model = LinearRegression(terms=["area*city"]).fit(X, [3, 7, 5, 9, 12])
>>> model.term_names_
['area', 'city=Oslo', 'area*city=Oslo']
>>> city = model.features_[1]
>>> city.name, city.kind, city.categories, city.baseline
('city', 'category', ('Bern', 'Oslo'), 'Bern')
>>> [(f.feature, f.function, f.power, f.category) for f in model.factors_[2]]
[(0, '', 1, None), (1, '', 1, 'Oslo')]

**A term alone**, such as a target: `terms.names_in(term)` and `layout.evaluate_term(term, X)`.
"""
