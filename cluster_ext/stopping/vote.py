"""The stopping rules' vote."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import reduce
from operator import or_

import numpy as np

from .._inputs.lists import as_list
from .._inputs.options import as_number, look_up
from ..methods.tree import Tree
from .evidence import Evidence, Needs, Undefined
from .result import Choice
from .rules import RULE_SETS, RULES, Rule
from .sampling import sample_rows

MAX_SORTED_ROWS = 5000
_SWEPT_PER_SORTED = 10  # sweeping the pairs of 10n rows takes a few times as long as sorting n's


def as_rules(rules: str | Iterable[str] | None, thresholds: Mapping[str, float]) -> dict[str, Rule]:
    asked = ["default"] if rules is None else as_list(rules)
    meanings = RULE_SETS | {name: (name,) for name in RULES}
    chosen = {name: RULES[name] for each in asked for name in look_up(meanings, each, "rules")}
    if not chosen:
        raise ValueError("rules must name at least one rule")
    if not isinstance(thresholds, Mapping):
        raise TypeError(f"thresholds must be a dict from rules to numbers, got {thresholds!r}")
    for name, value in thresholds.items():
        if name not in chosen or chosen[name].threshold is None:
            raise ValueError(f"thresholds names {name!r}, which is no rule in use that has one")
        chosen[name] = chosen[name]._replace(threshold=as_number(value, f"{name}'s threshold", 0))
    return chosen


def needs_of(rules: Mapping[str, Rule]) -> Needs:
    return reduce(or_, {rule.needs for rule in rules.values()})


def vote(
    e: Evidence,
    tree: Tree | None,
    rules: dict[str, Rule],
    above_one: bool,
    max_rows: int | None = MAX_SORTED_ROWS,
) -> Choice:
    """The commonest pick; of several, the first. With `above_one`, a test has ruled out k = 1."""
    shown, searched = e.searched, e.answers
    if above_one and searched[0] == 1 < searched[-1]:
        e = replace(e, wanted=searched[1:])
    columns, picks, skipped, sampled = {}, {}, {}, {}
    for name, view in _views(e, rules, max_rows).items():
        columns[name] = np.full(len(searched), np.nan)
        try:
            reading = rules[name].read(view)
            columns[name] = reading.values[shown]
            if view.n < e.n:
                sampled[name] = view.n
            picks[name] = rules[name].decide(view, reading)
        except Undefined as reason:
            skipped[name] = str(reason)
    k = max(picks.values(), key=list(picks.values()).count, default=None)
    labels = None if k is None else labels_at(e, tree, k)
    return Choice(k, labels, searched, picks, skipped, sampled, None, False, tree, columns)


def labels_at(e: Evidence, tree: Tree | None, k: int) -> np.ndarray:
    """A tree's cut has -1 for the rows that it left out, which the evidence lacks."""
    return tree.cut(k) if tree else e.labels[e.ks.searchsorted(k)].copy()


def _views(e: Evidence, rules: dict[str, Rule], max_rows: int | None) -> dict[str, Evidence]:
    """The evidence that each rule reads: all of it, or one sample for all rules of a kind."""
    views = dict.fromkeys(rules, e)
    if max_rows is not None:
        for kind, size in (Needs.SUMS, _SWEPT_PER_SORTED * max_rows), (Needs.RANKS, max_rows):
            if e.n > size and kind in e.needs:
                sample = e.among(sample_rows(e.labels, size, e.rng))
                views |= {name: sample for name, rule in rules.items() if kind in rule.needs}
    return views
