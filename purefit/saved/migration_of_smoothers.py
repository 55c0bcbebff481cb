"""The saved smoothers of format 1, as format 2 has them."""

from __future__ import annotations

from .fields import Fields

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .fields import Document


def smoother_from_format_1(fit: Document) -> Document:
    fields = Fields(fit, "fit")
    rows, data = fields.whole("rows", 1), fields.part("data")
    w = data.positive("w", rows) if data.has("w") else None
    new = dict(fit)
    if "neighbours" in fit:  # LOWESS had w·r in place of r, and weights of 1 in place of none.
        products = fields.vector("robust_weights", rows)
        new["robustness"] = [a / b for a, b in zip(products, w or [1.0] * rows)]
        if w == [1.0] * rows:
            new["data"], w = {**fit["data"], "w": None}, None
    # Extreme weights were scaled so that the greatest lay in this range, and the scale was lost.
    new["weight_doublings"] = None if w and 0.5 <= max(w) < 2 else 0
    return new
