"""Noise from training runs, which shift all of a model's questions at once."""

from dataclasses import dataclass

import numpy as np

from tealeaves.arrays import Floats, Ints
from tealeaves.stats.intervals import blended_df
from tealeaves.stats.split import ratio


@dataclass(frozen=True)
class RunNoise:
    """One entry per model. A model with a single run has NaN."""

    runs: Ints
    worth: Floats
    """How many whole runs they amount to, since some may have stopped early."""
    variance: Floats
    """Between single runs, beyond what questions and samples explain."""
    spread: Floats
    """The whole variance of the runs' means."""
    borrow: bool
    """Whether a model with a single run is taken to vary as much as the one it is set against."""

    @classmethod
    def of(cls, tables: list[Floats], *, borrow: bool = False) -> "RunNoise":
        """From each model's table of runs by questions."""
        return cls.of_blocks([[table] for table in tables], borrow=borrow)

    @classmethod
    def of_blocks(cls, models: list[list[Floats]], *, borrow: bool = False) -> "RunNoise":
        """The same, each table given as blocks that share no run and no question."""
        runs = np.array([sum(map(len, blocks)) for blocks in models])
        worth, variance, spread = np.array([*map(_run_variances, models)]).T
        return cls(runs, worth, variance, spread, borrow)

    def between(self, a: Ints, b: Ints) -> tuple[Floats, Floats]:
        """What runs add to the squared error of rows `a` less rows `b`, and its own df."""
        single, worth = np.append(self.variance, 0), np.append(self.worth, np.inf)
        df = np.append(np.maximum(self.worth - 1, 1), 1)
        of_a, of_b = (np.nan_to_num(single[side]) / worth[side] for side in (a, b))
        if self.borrow:  # It is the lender's estimate, with the lender's degrees of freedom.
            of_a += np.nan_to_num(single[a]) * np.isnan(single[b]) / worth[b]
            of_b += np.nan_to_num(single[b]) * np.isnan(single[a]) / worth[a]
        variance = of_a + of_b
        welch = ratio(variance**2, of_a**2 / df[a] + of_b**2 / df[b])
        cautious = blended_df((of_a, df[a]), (of_b, df[b]))
        # Welch's rule is sharper, but holds only if neither model has very few runs.
        fewest, most = np.minimum(df[a], df[b]).round(), np.maximum(df[a], df[b]).round()
        holds = (fewest >= 4) | ((fewest >= 2) & (fewest == most))
        return variance, np.where(holds, welch, cautious)

    def add_to(self, se: Floats, df: Floats, a: Ints, b: Ints) -> tuple[Floats, Floats]:
        """The errors of rows `a` less rows `b` with run noise added, and their df."""
        added, added_df = self.between(a, b)
        variance = se**2 + added
        # A few runs often agree by luck, and a model alone, or against one with a single run, has
        # no other runs to show it. So all of their spread rests on their few degrees of freedom.
        alone = (b == len(self.runs)) & (self.worth[a].round() == 2)
        spread, worth = np.append(self.spread, 0), np.append(self.worth, np.inf)
        lent = self.borrow & (np.isnan(spread[a]) != np.isnan(spread[b])) & (b < len(self.runs))
        whole = np.nan_to_num(np.fmax(spread[a], spread[b])) * (1 / worth[a] + 1 / worth[b])
        doubtful = np.where(alone | lent, np.minimum(whole, variance), added)
        lender = np.where(np.isnan(spread[a]), worth[b], worth[a])
        doubtful_df = np.where(alone | lent, np.maximum(lender - 1, 1), added_df)
        blended = blended_df((variance - doubtful, df), (doubtful, doubtful_df))
        return np.sqrt(variance), np.where(doubtful > 0, blended, df)


def _run_variances(blocks: list[Floats]) -> tuple[float, float, float]:
    """The worth, variance and spread, by Henderson's third method, which allows for gaps."""
    blocks = [block[:, ~np.isnan(block).all(0)] for block in blocks]
    questions = sum(block.shape[1] for block in blocks)
    if sum(map(len, blocks)) < 2 or not questions:
        return 1, np.nan, np.nan
    blocks = [block for block in blocks if block.size]
    shares, trace, rank, left, explained, total = np.sum([*map(_sums, blocks)], axis=0)
    worth = questions**2 / shares
    if trace < 0.25 or left < 1:
        return worth, np.nan, np.nan
    spread = explained / trace
    if spread <= (1e-13 * max(np.nanmax(np.abs(block)) for block in blocks)) ** 2:
        return worth, 0, 0
    # The interaction is already in the error over questions, and must not count twice.
    interaction = max(total - explained, 0) / left
    return worth, max(0, spread - rank * interaction / trace), spread


def _sums(table: Floats) -> tuple[float, ...]:
    """What adds up over blocks."""
    present = ~np.isnan(table)
    shares = present / present.sum(0)
    residual = np.nan_to_num(table - np.nanmean(table, 0))
    design, totals = np.diag(present.sum(1)) - shares @ present.T, residual.sum(1)
    shifts, _, rank, _ = np.linalg.lstsq(design, totals, rcond=1e-10)
    left = present.sum() - table.shape[1] - rank
    squares = float(shifts @ totals), (residual**2).sum()
    return (shares.sum(1) ** 2).sum(), np.trace(design), float(rank), left, *squares
