"""Tables that are hard by nature, drawn from a seed, for the tests and `benchmarks.sweep`."""

import math
import random


def grid(count, low=0.0, high=1.0):
    return [low + (high - low) * i / (count - 1) for i in range(count)]


def peaks(x, k, width=0.1):
    return [[math.exp(-(((a - m) / width) ** 2) / 2) for a in x] for m in grid(k)]


def bumps(rng, x, k):
    return peaks(x, k, rng.choice([0.03, 0.1, 0.1, 0.3]))


def decays(rng, x, k):
    rates = rng.choice([grid(k, 0.1, 10), [10**power for power in grid(k, -1, 2)]])
    return [[math.exp(-rate * a) for a in x] for rate in rates]


def sigmoids(rng, x, k):
    slope = rng.choice([3, 10, 30])
    return [[1 / (1 + math.exp(slope * (m - a))) for a in x] for m in grid(k)]


def frequencies(rng, x, k):
    first, step = rng.uniform(5, 40), rng.choice([0.01, 0.3, 1])
    return [[math.sin((first + step * (j // 2)) * a + j % 2) for a in x] for j in range(k)]


def powers(rng, x, k):
    low, high = rng.choice([(0, 1), (-1, 1), (1, 2), (0, 100)])
    return [[(low + (high - low) * a) ** power for a in x] for power in range(1, min(k, 30) + 1)]


def normal(rng, x, k):
    return [[rng.gauss(0, 1) for _ in x] for _ in range(min(k, len(x) // 5, 12))]


def fill_values(rng, x, k):
    columns = normal(rng, x, k)
    fill = rng.choice([9999, -99999999, 1e20, 9.97e36])
    for _ in range(rng.choice([1, 1, 3])):
        rng.choice(columns)[rng.randrange(len(x))] = fill
    return columns


def repeated(rng, x, k):
    """Constants, copies, other units, totals, and all the 0/1 columns of a category."""
    columns, groups = normal(rng, x, k), [rng.randrange(3) for _ in x]
    a, b = columns[0], columns[-1]
    more = [
        [[1.0] * len(x)],
        [[0.1] * len(x), [0.0] * len(x)],
        [list(a)],
        [[1.8 * c + 32 for c in a], [c + 273.15 for c in a]],
        [[c + d for c, d in zip(a, b)]],
        [[float(group == g) for group in groups] for g in range(3)],
    ]
    return columns + [column for some in rng.sample(more, 3) for column in some]


def differences(rng, x, k):
    """A start, an end, and the time between them, which is far smaller than either."""
    start = [1.75e9 + 10 ** rng.choice([3, 7]) * a for a in x]
    length = [rng.expovariate(1) for _ in x]
    return [start, [a + b for a, b in zip(start, length)], length, *normal(rng, x, k // 10)]


FAMILIES = {
    family.__name__: family
    for family in (bumps, decays, sigmoids, frequencies, powers, fill_values, repeated, differences)
}


def hard_table(family, rows, seed, most_columns=60):
    """X as rows, and a y with a spread near 1 that three columns give, exactly or with noise."""
    rng = random.Random(f"{family} {rows} {seed}")
    x = rng.choice([grid(rows), [rng.random() for _ in range(rows)]])
    columns = FAMILIES[family](rng, x, rng.randint(most_columns // 6 + 2, most_columns))
    rng.choice([len, len, list.reverse, rng.shuffle])(columns)
    noise = rng.choice([0, 1e-6, 0.1, 1])
    y = [rng.gauss(0, noise) for _ in x]
    for size in (1, 2, 3):
        z = rng.choice(columns)
        low, middle, high = (sorted(z)[int(share * (rows - 1))] for share in (0.05, 0.5, 0.95))
        unit = (high - low) or 1
        y = [y_i + size * min(max((z_i - middle) / unit, -9), 9) for y_i, z_i in zip(y, z)]
    return [list(row) for row in zip(*columns)], y


def classes_for(y, count=2):
    """Classes that follow y, and overlap."""
    rng = random.Random(0)
    odds = ([math.exp(k * min(max(y_i, -3), 3) / 2) for k in range(count)] for y_i in y)
    return [rng.choices(range(count), each)[0] for each in odds]


def counts_for(y):
    rng = random.Random(0)
    return [round(rng.expovariate(1) * math.exp(1 + min(max(y_i, -3), 3) / 3)) for y_i in y]
