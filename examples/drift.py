"""Follow a sensor's offset as it drifts, over 100,000 readings, in constant memory.

purefit source RunningFit > examples/textbook.py
micropython examples/drift.py
"""

from textbook import RunningFit

START, DAY = 1_700_000_000, 86_400


def offset(second):
    """It stands in for the sensor: 0.5 C a day at first and then 2, with a ripple for noise."""
    return (0.5 * second + 1.5 * max(second - 50_000, 0)) / DAY + (second * 37 % 11 - 5) / 500


fit = RunningFit(1, forgetting=0.9995)  # It remembers about 2,000 readings.
for second in range(1, 100_001):
    now = START + second  # A whole number, as a single-precision float cannot hold the time.
    fit.add(now, offset(second))
    if second % 50_000 == 0:
        print(f"offset {fit.predict(now):.3f} C, drift {fit.coefficients()[1] * DAY:.2f} C a day")
