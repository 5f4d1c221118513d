"""Published methods that score every edit anew at each step."""

from feint.attacks.recipe import Recipe
from feint.search.beam import Beam
from feint.threats.characters import Typos
from feint.threats.threat import Limit, Threat

PRUTHI = Recipe(
    name="pruthi",
    source="Pruthi et al. 2019",
    summary="Every swap, drop, insertion and wrong key inside the words of 4+ letters",
    search=Beam(width=1),
    threat=Threat("pruthi", Typos(skip_stop_words=True, insert="alphabet", allow_real_words=True), Limit(max_edits=1)),
    granularity="character",
    selection="all",
    strategy="greedy",
    departures=(
        "Makes the paper's one-edit attack. With `max_edits=2`, the second edit goes in another word.",
        "Tries the four kinds of edit together, the paper's strongest setting.",
    ),
)

RECIPES = (PRUTHI,)
