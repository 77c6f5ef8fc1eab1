"""Null models: single clouds fitted to a table, from which tables of the same shape are drawn.

A model is made from the finite (n, d) data, and is then called with a generator. It pickles.
"""

from .choice import NULLS, coordinates_for, null_models
from .clouds import Sampler, Uniform

__all__ = ["NULLS", "Sampler", "Uniform", "coordinates_for", "null_models"]
