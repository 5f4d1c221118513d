"""Fit the default search's prior to the effects of random edits on several victims and threats.

    python scripts/fit_search_prior.py DATA_FOLDER

It uses only the benchmarks' tuning rows, and maximises the marginal likelihood of what it observes.
"""

import argparse
import json
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

import feint
from feint.attacks.general import RANDOM
from feint.protocol import access
from feint.protocol.requests import gradient, score
from feint.search.auto import prior
from feint.search.auto.options import Options
from feint.search.base import Search

sys.path.append(str(Path(__file__).parent.parent / "benchmarks"))
import cases

SOURCES = [
    ("sst2", "pwws", 80),
    ("sst2", "typo", 20),
    ("sst2", "charmer", 25),
    ("snli", "pwws", 70),
    ("snli", "charmer", 15),
    ("ag", "pwws", 50),
    ("ag", "typo", 15),
    ("ag", "charmer", 25),
    ("imdb-tfidf", "pwws", 15),
]
SINGLES, COMBINED = 80, 16
SPREADS = ["word", "site", "old", "new", "own", "tone", "topic"]
SIGNED = ["mean", "doubt", "second doubt"]


@dataclass(frozen=True)
class Observe(Search):
    """Scores single edits of a few words, and combinations of them."""

    rows: list

    @property
    def uses(self):
        return access.GRADIENT

    def __call__(self, row):
        options, rng = Options(row.space, row.rng), row.rng
        words = rng.permutation(options.word.max() + 1)[:20]
        among = np.flatnonzero(np.isin(options.word, words))
        # Few character edits make another word, and those few matter most.
        odds = 1 + 10 * options.traits(None, None)["respelt as a word"][among]
        chosen = np.sort(rng.choice(among, min(SINGLES, len(among)), replace=False, p=odds / odds.sum()))
        picks = np.vstack([np.eye(len(chosen)), np.zeros((COMBINED, len(chosen)))])
        for pick in picks[len(chosen) :]:
            drawn = rng.permutation(len(chosen))[: rng.integers(2, 7)]
            pick[drawn[np.unique(options.word[chosen[drawn]], return_index=True)[1]]] = 1
        picks = np.unique(picks, axis=0)
        margins = (yield from score([options.change(chosen[pick > 0]) for pick in picks])).margin
        slopes = (yield from gradient()) if access.Capability.GRADIENT in row.access else None
        for given in dict.fromkeys([None, slopes]):
            traits = options.traits(row.start.margin, given)
            self.rows.append(
                {
                    "names": list(traits),
                    "traits": prior.trait_table(traits, len(options))[chosen],
                    "kin": np.array([kin[chosen] for kin in prior.kinships(options).values()]),
                    "shift": options.shift[chosen],
                    "picks": picks,
                    "ratios": margins / row.start.margin,
                }
            )


def observe(data, name, threat, count):
    case, rows = cases.case(name, data, "tune"), []
    recipe = replace(RANDOM, search=Observe(rows))
    feint.attack(case.model, case.rows[:count], recipe, threat, time_limit=1e6, **case.options)
    return rows


def stacked(rows):
    """The rows as tensors, padded with edits that nothing picks and observations that count for nothing."""

    def padded(arrays, *shape):
        table = torch.zeros(len(arrays), *shape)
        for target, array in zip(table, arrays, strict=True):
            target[tuple(map(slice, np.shape(array)))] = torch.as_tensor(np.asarray(array))
        return table

    seen, first = SINGLES + COMBINED, rows[0]
    mapped = [np.array([prior.effects(ratio) for ratio in row["ratios"]]) for row in rows]
    kin = padded([row["kin"] for row in rows], len(first["kin"]), SINGLES)
    return {
        "traits": padded([row["traits"] for row in rows], SINGLES, len(first["names"])),
        "akin": kin[..., None] == kin[..., None, :],
        "shift": padded([row["shift"] for row in rows], SINGLES, first["shift"].shape[1]),
        "picks": padded([row["picks"] for row in rows], seen, SINGLES),
        "effects": padded([values[:, 0] for values in mapped], seen, len(prior.CEILINGS)),
        "stretch": torch.tensor(np.array([np.log(values[:, 1]).sum(0) for values in mapped])).float(),
    }


def log_likelihood(batch, linear, general):
    """Of each row, under the model of `Prior` and `Surrogate`: a Student-t process for each ceiling."""
    terms = {name: batch["traits"] @ weights for name, weights in linear.items()}
    size, picks = terms["size"].exp(), batch["picks"]
    shares = size[:, None] * torch.stack([terms[name] for name in SPREADS[:5]], 1).exp()
    columns = [batch["shift"][..., :1] * terms["tone"].exp()[..., None]]
    columns += [batch["shift"][..., 1:] * terms["topic"].exp()[..., None]]
    leanings = size[..., None] * torch.cat([*columns, *(terms[name][..., None] for name in SIGNED[1:])], 2)
    covariance = (shares[..., None] * shares[..., None, :] * batch["akin"]).sum(1) + leanings @ leanings.mT
    covariance, edits = picks @ covariance @ picks.mT, picks.sum(2)
    # More noise than the search assumes, or the exact sums of linear victims would decide the whole fit.
    noise = covariance.diagonal(dim1=1, dim2=2) * (
        3 * prior.NOISE + general["interaction"].exp() * (1 - 1 / edits.clip(1))
    )
    root = torch.linalg.cholesky(covariance + torch.diag_embed(noise + (edits == 0) + 1e-8))
    residuals = batch["effects"] / general["scales"].exp() - picks @ (size * terms["mean"])[..., None]
    surprise = torch.linalg.solve_triangular(root, residuals, upper=False).square().sum(1)
    count, faith = (edits > 0).sum(1, keepdim=True), general["faith"].exp()
    each = ((faith + count) / 2).lgamma() - (faith / 2).lgamma() - count / 2 * faith.log()
    each = each - (faith + count) / 2 * (surprise / faith).log1p() - count * general["scales"] + batch["stretch"]
    return each.logsumexp(1) - root.diagonal(dim1=1, dim2=2).log().sum(1)


def fit(rows, steps=400):
    torch.manual_seed(0)
    names, data = rows[0]["names"], stacked(rows)
    linear = {name: 0.01 * torch.randn(len(names)) for name in ["size", *SPREADS, *SIGNED]}
    linear["size"][0] = -2.5
    general = {"interaction": torch.tensor(-1.0), "faith": torch.tensor(1.0), "scales": torch.zeros(3)}
    learned = [value.requires_grad_() for value in (*linear.values(), *general.values())]
    optimiser = torch.optim.Adam(learned, 0.04)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    for _ in range(steps):
        drawn = torch.randint(len(rows), (32,))
        loss = -log_likelihood({key: value[drawn] for key, value in data.items()}, linear, general).mean()
        optimiser.zero_grad()
        (loss + 0.5 * sum(weights[1:].square().sum() for weights in linear.values())).backward()
        torch.nn.utils.clip_grad_norm_(learned, 100)
        optimiser.step()
        schedule.step()

    def rounded(values):
        return values.detach().double().round(decimals=3).tolist()

    terms = {term: dict(zip(names, rounded(weights), strict=True)) for term, weights in linear.items()}
    return {**{name: rounded(value.exp()) for name, value in general.items()}, "terms": terms}


def save(fitted):
    Path(prior.__file__).with_suffix(".json").write_text(json.dumps(fitted, indent=1) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    folder = parser.parse_args().data
    save(fit([row for source in SOURCES for row in observe(folder, *source)]))
