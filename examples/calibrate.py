"""Calibrate a thermistor on the board that reads it, and report how well that went.

    purefit source least_squares_summary robust_regression predict > examples/textbook.py
    micropython examples/calibrate.py

For a board, copy both files to it.
"""

from textbook import least_squares_summary, predict, robust_regression

# What the 12-bit converter read, and what a good thermometer said, in degrees Celsius.
READINGS = [
    3166, 3033, 2905, 2765, 2662, 2517, 2349, 2250, 2086, 1942, 1819, 1694, 1586,
    1457, 1337, 1222, 1147, 1035, 954, 896, 2840, 2440, 2010, 1640, 1280,
]  # fmt: skip
CELSIUS = [
    -0.3, 3.1, 6.2, 9.4, 11.7, 15.0, 18.4, 20.6, 24.2, 27.3, 30.2, 33.1, 35.8,
    39.0, 42.3, 45.5, 47.9, 51.5, 54.5, 56.7, 7.7, 16.5, 52.8, 34.5, 43.9,
]  # fmt: skip


def terms(reading):
    """A cubic. Measured from the middle of the range, its powers stay apart in single precision."""
    z = (reading - 2048) / 2048
    return [z, z**2, z**3]


# A robust fit shows which points are mistakes. The others give the curve and its errors.
X = [terms(reading) for reading in READINGS]
robust = robust_regression(X, CELSIUS, "bisquare")
is_good = [abs(predict(robust, row) - t) < 1 for row, t in zip(X, CELSIUS)]
summary = least_squares_summary(X, CELSIUS, weights=is_good)
print("left out:", [t for t, good in zip(CELSIUS, is_good) if not good])
print("noise: {:.2f} C".format(summary["residual_sd"]))
print("at 2048: {:.2f} +- {:.2f} C".format(summary["coefficients"][0], summary["std_errors"][0]))
print("a reading of 2000 is {:.2f} C".format(predict(summary["coefficients"], terms(2000))))
