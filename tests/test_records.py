"""A record takes keywords, prints its fields, and can be extended."""

import copy
import pickle

import pytest

from purefit.numerics.core.records import Record


class Point(Record):
    x: float
    y: float = 0.0


class NamedPoint(Point):
    name: str = "origin"


def test_keywords_defaults_and_further_fields():
    assert Point(1) == Point(y=0.0, x=1) == (1, 0.0)
    point = NamedPoint(1, name="a")
    assert repr(point) == "NamedPoint(x=1, y=0.0, name='a')"
    assert point.as_dict() == {"x": 1, "y": 0.0, "name": "a"}
    assert isinstance(point, Point)


def test_a_record_never_changes():
    point = NamedPoint(1, 2)
    moved = point.replace(y=5)
    assert (type(moved), moved.y, point.y) == (NamedPoint, 5, 2)
    with pytest.raises(AttributeError):
        point.x = 3


@pytest.mark.parametrize(
    "mistake",
    [Point, lambda: Point(1, 2, 3), lambda: Point(1, z=2), lambda: Point(1).replace(z=2)],
)
def test_a_wrong_field_is_refused(mistake):
    with pytest.raises(TypeError):
        mistake()


def test_a_copy_keeps_its_class():
    point = NamedPoint(1, [2], "a")
    for again in pickle.loads(pickle.dumps(point)), copy.deepcopy(point):
        assert (type(again), again) == (NamedPoint, point)
