"""The result of comparing scorers on shared subsamples."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
lazy import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Hit rates, as shares from 0 to 1. Failed replicates are NaN, and left out of the summaries.

    Attributes
    ----------
    names : list
        Of the scorers.
    cutoffs : (c,) array
        In percent.
    rates : (replicates, scorers, c) array
    averages : (replicates, scorers) array
        The average hit rate: the mean of the rates at 1%, 2%, ..., 10%, whatever `cutoffs` is.
    base_rate : float
        The weighted share of hits among all cases.
    reasons : dict
        For each scorer that ever failed, why it first did.
    """

    names: list[Hashable]
    cutoffs: np.ndarray
    rates: np.ndarray
    averages: np.ndarray
    base_rate: float
    reasons: dict[Hashable, str]

    @property
    def n_resamples(self) -> int:
        return len(self.rates)

    def _by_cutoff(self, statistic: str) -> pd.DataFrame:
        flat = pd.DataFrame(self.rates.reshape(self.n_resamples, -1)).agg(statistic).to_numpy()
        cutoffs = pd.Index(self.cutoffs, name="cutoff")
        return pd.DataFrame(flat.reshape(len(self.names), -1).T, cutoffs, self.names, copy=True)

    @property
    def mean(self) -> pd.DataFrame:
        """Mean hit rates: a row for each cut-off, and a column for each scorer."""
        return self._by_cutoff("mean")

    @property
    def sd(self) -> pd.DataFrame:
        """Standard deviations of the hit rates over replicates, laid out as `mean`."""
        return self._by_cutoff("std")

    @property
    def sd_of_mean(self) -> pd.DataFrame:
        """`sd` / √replicates. It compares scorers on these cases, and is no sampling error."""
        return self._by_cutoff("sem")

    @property
    def failures(self) -> pd.Series:
        """How many replicates each scorer failed."""
        return self._replicates(None).isna().sum().rename("failed")

    def _replicates(self, cutoff: float | None) -> pd.DataFrame:
        if cutoff is None:
            return pd.DataFrame(self.averages, columns=self.names)
        if cutoff not in self.cutoffs:
            raise ValueError(f"cutoff must be one of {self.cutoffs.tolist()}, got {cutoff!r}")
        return pd.DataFrame(self.rates[..., (self.cutoffs == cutoff).argmax()], columns=self.names)

    def summary(self, cutoff: float | None = None) -> pd.DataFrame:
        """Each scorer's average hit rate, or its rate at one cut-off, best first."""
        table = _describe(self._replicates(cutoff), "hit_rate").assign(failed=self.failures)
        return table.sort_values("hit_rate", ascending=False, kind="stable")

    def differences(
        self, reference: Hashable | None = None, cutoff: float | None = None
    ) -> pd.DataFrame:
        """Each scorer minus `reference` (by default the best), over replicates that both passed."""
        rates, order = self._replicates(cutoff), self.summary(cutoff).index
        reference = order[0] if reference is None else reference
        if reference not in self.names:
            raise ValueError(f"reference must be one of {self.names}, got {reference!r}")
        gaps = rates[order].drop(columns=[reference]).sub(rates[reference], axis=0)
        return _describe(gaps, "difference").assign(pairs=gaps.count())

    def __repr__(self) -> str:
        lines = [
            f"Average hit rate over the top 1% to 10%, in {self.n_resamples} subsamples "
            f"(base rate {self.base_rate:.4f})",
            self.summary().to_string(float_format="{:.4f}".format),
            *(f"{name} failed: {reason}" for name, reason in self.reasons.items()),
        ]
        return "\n".join(lines)


def _describe(replicates: pd.DataFrame, label: str) -> pd.DataFrame:
    return (
        replicates.mean().to_frame(label).assign(sd=replicates.std(), sd_of_mean=replicates.sem())
    )
