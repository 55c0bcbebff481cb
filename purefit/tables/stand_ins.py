"""Numbers that are not what they seem: codes for a missing value, and dates that are not days.

`predict` and every export refuse the same ones, by these rules.

>>> from .features import simple
>>> sold = simple("sold", "date").replace(missing=("?", "-999", "1970-01-11"))
>>> missing_numbers(sold), missing_dates(sold)
([-999.0, 10.0], [10.0])
"""

from __future__ import annotations

import math
from array import array

from .date_text import read_date
from .features import Feature
from .number_text import readings

#: A number can be days of these kinds only between these limits: the years 1 to 9999, or one day,
#: out of which a zone may move a bare time.
LIMITS = {"date": (-719_163, 2_932_897), "zoned": (-719_163, 2_932_897), "time": (-1, 2)}


def missing_dates(feature: Feature) -> list[float]:
    """The days of the dates that stand for a missing value, such as 9999-12-31."""
    found = (read_date(word, feature.text_format) for word in feature.missing)
    return sorted({date[0] for date in found if date and date[1] == feature.kind})


def missing_numbers(feature: Feature) -> list[float]:
    """The numbers that stand for a missing value, also as single precision holds them."""
    codes = {x for word in feature.missing for x in readings(word).values()}
    # Not 99999999, which would become a round number that may well be a value.
    codes.update(array("f", [x for x in codes if not x.is_integer() or abs(x) > 2**53]))
    return sorted({*filter(math.isfinite, codes), *missing_dates(feature)})
