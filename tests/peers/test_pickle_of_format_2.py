"""A pickle by 0.2.0 of a model that was fitted to a frame, for use in scikit-learn."""

import math
import pickle
from pathlib import Path

import pandas as pd
import pytest

PICKLE = Path(__file__).parents[1] / "saved" / "format_2" / "peers" / "frame.pickle"


def test_it_keeps_its_arrays_its_order_of_classes_its_errors_and_its_requests(backend):
    """In each of two groups, one row of four is of the rarer class. All have a weight of 100."""
    model = pickle.loads(PICKLE.read_bytes())
    assert model.classes_.tolist() == ["low", "high"]
    assert model.coef_.tolist() == [[pytest.approx(2 * math.log(3))]]
    assert model.predict_proba(pd.DataFrame({"x": [0]}))[0] == pytest.approx([0.75, 0.25])
    assert model.summary().std_errors[1] == pytest.approx(math.sqrt(2 / 75))
    assert model.get_metadata_routing().fit.requests["sample_weight"] is True
