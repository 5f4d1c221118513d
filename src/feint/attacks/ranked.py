"""Published methods that rank the words once and then edit them in order."""

from feint.attacks.recipe import Recipe
from feint.search.ranked import Ranked, SaliencyWeighted
from feint.search.rankers import TokenScore
from feint.threats.characters import RandomCharacterEdits
from feint.threats.constraints import EditDistance
from feint.threats.lexical import WordNetSynonyms
from feint.threats.threat import Limit, Threat

DEEPWORDBUG = Recipe(
    name="deepwordbug",
    source="Gao et al. 2018",
    summary="One random character edit in each of the words that score highest",
    search=Ranked(TokenScore("combined"), only_if_better=False),
    threat=Threat("deepwordbug", RandomCharacterEdits(), Limit(max_edits=30), (EditDistance(30),)),
    granularity="character",
    selection="importance",
    strategy="ranked",
    departures=(
        "Queries after each edit and stops at a flip; the paper spends all of its edit distance.",
        "Draws the kind of edit for each word; the paper keeps one for a whole run (set `kinds`).",
    ),
)
PWWS = Recipe(
    name="pwws",
    source="Ren et al. 2019",
    summary="Each word's most damaging WordNet synonym, in the order of saliency × damage",
    search=SaliencyWeighted(),
    threat=Threat("pwws", WordNetSynonyms()),
    granularity="word",
    selection="importance",
    strategy="ranked",
    departures=(
        "Doesn't replace named entities.",
        "Tags with TextBlob's pattern tagger, and leaves stop words alone.",
    ),
)

RECIPES = (DEEPWORDBUG, PWWS)
