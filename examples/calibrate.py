"""Calibrate a thermistor on the board that reads it.

    purefit source least_squares > examples/textbook.py
    micropython examples/calibrate.py

For a board, copy both files to it.
"""

from textbook import least_squares

# What the 12-bit converter read, and what a good thermometer said, in degrees Celsius.
READINGS = [
    3166, 3033, 2905, 2765, 2662, 2517, 2349, 2250, 2086, 1942,
    1819, 1694, 1586, 1457, 1337, 1222, 1147, 1035, 954, 896,
]  # fmt: skip
CELSIUS = [
    -0.3, 3.1, 6.2, 9.4, 11.7, 15.0, 18.4, 20.6, 24.2, 27.3,
    30.2, 33.1, 35.8, 39.0, 42.3, 45.5, 47.9, 51.5, 54.5, 56.7,
]  # fmt: skip


def terms(reading):
    """A cubic. Measured from the middle of the range, its powers stay apart in single precision."""
    z = (reading - 2048) / 2048
    return [z, z**2, z**3]


def temperature(coefficients, reading):
    return sum(c * term for c, term in zip(coefficients, [1] + terms(reading)))


coefficients = least_squares([terms(reading) for reading in READINGS], CELSIUS)
worst = max(abs(temperature(coefficients, r) - t) for r, t in zip(READINGS, CELSIUS))
print(f"worst error: {worst:.2f} C")
print(f"a reading of 2000 is {temperature(coefficients, 2000):.2f} C")
