"""What is known of a connection's weights, delays and synapses without listing them."""

import math

import numpy as np

from graticule_analysis.spiking.network import (
    Connection,
    Group,
    Normal,
    Poisson,
    Sparse,
    Table,
    Uniform,
    Values,
)
from graticule_analysis.spiking.values import extremes
from graticule_backends.arrays import Reals
from graticule_backends.spiking.clock import delay_steps
from graticule_backends.spiking.loihi.trials import Drive
from graticule_backends.spiking.values import table_values

DEVIATIONS = 6  # a draw is taken to lie within so many of its mean


def delay_range(connection: Connection, step: float) -> tuple[int, int]:
    shortest, longest = delay_steps(extremes(connection.delay), step).tolist()
    return shortest, longest


def fan_in(connection: Connection) -> Reals:
    """The synapses of each target or, if they are random, how many are expected."""
    size = connection.target.size
    if isinstance(connection.pattern, Sparse):
        targets = table_values(connection.pattern.pairs)[1::2].astype(np.int64)
        return np.bincount(targets, minlength=size).astype(np.float64)
    return np.full(size, connection.synapses / size)


def drive_of(connection: Connection, source: Group, unit: float) -> Drive:
    least, most = extremes(connection.weight, DEVIATIONS)
    positive, negative = _mean_parts(connection.weight)
    if rule := connection.learning:
        least, most = min(least, rule.lowest), max(most, rule.highest)
        positive, negative = max(most, 0), min(least, 0)
    sources = float(fan_in(connection).max())
    figures = positive * sources, negative * sources, min(least, 0), max(most, 0)
    exciting, inhibiting, least, most = (each / unit for each in figures)
    rate = extremes(source.rate)[1] if isinstance(source, Poisson) else 0
    return Drive(connection.state, exciting, inhibiting, least, most, rate)


def _mean_parts(weights: Values) -> tuple[float, float]:
    """About what a weight brings above zero, and below."""
    match weights:
        case Table():
            numbers = table_values(weights)
        case Uniform(low, high):
            numbers = np.array([low, high])
        case Normal(mean, deviation):
            numbers = mean + math.sqrt(2 / math.pi) * np.array([-deviation, deviation])
        case _:
            numbers = np.array([weights])
    count = max(len(numbers), 1)
    return float(numbers.clip(min=0).sum() / count), float(numbers.clip(max=0).sum() / count)
