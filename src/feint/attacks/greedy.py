"""Published methods that score every edit anew at each step."""

from feint.attacks.recipe import Recipe
from feint.search.beam import Beam
from feint.search.charmer import ProbeThenTry
from feint.threats.alphabet import AnyCharacter
from feint.threats.characters import Typos
from feint.threats.named import SYNONYM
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

CHARMER = Recipe(
    name="charmer",
    source="Abad Rocamora et al. 2024",
    summary="Probes every character and gap with a space, then tries the whole alphabet at the 20 best",
    search=ProbeThenTry(positions=20),
    threat=Threat("charmer", AnyCharacter(), Limit(max_edits=10)),
    granularity="character",
    selection="importance",
    strategy="greedy",
    departures=(
        "The alphabet is a fixed one of 51 characters (set `alphabet`); the paper takes each data set's own.",
        "Sites are fixed on the original, so a gap takes one inserted character at most.",
        "Edits both texts of a pair unless --edit names one; the paper edits the hypothesis.",
    ),
)
BEAM = Recipe(
    name="beam",
    summary="A wide beam over every edit: a costly yardstick of what can be broken",
    search=Beam(width=8),
    threat=SYNONYM,
    granularity="any",
    selection="all",
    strategy="beam",
)

RECIPES = (PRUTHI, CHARMER, BEAM)
