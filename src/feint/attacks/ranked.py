"""Published methods that rank the words once and then edit them in order."""

from feint.attacks.recipe import Recipe
from feint.search.choices import MostSimilar
from feint.search.ranked import Ranked, SaliencyWeighted
from feint.search.rankers import Deletion, TokenScore
from feint.threats.characters import RandomCharacterEdits
from feint.threats.constraints import EditDistance
from feint.threats.lexical import WordNetSynonyms
from feint.threats.neighbours import VectorNeighbours
from feint.threats.similarity import SimilarEnough, WindowSimilarity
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

VECTORS_DEPARTURE = "Takes neighbours from feint's own counter-fitted vectors; set `vectors` to use Mrkšić's file."
TEXTFOOLER_CANDIDATES = VectorNeighbours(neighbours=50, min_cosine=0.7)
TEXTFOOLER_CHECK = SimilarEnough(0.7, WindowSimilarity(window=15))
TEXTFOOLER = Recipe(
    name="textfooler",
    source="Jin et al. 2020",
    summary="Vector neighbours of the words whose deletion matters most; of several flips, the most similar",
    search=Ranked(Deletion(), choice=MostSimilar(TEXTFOOLER_CHECK.similarity)),
    threat=Threat("textfooler", TEXTFOOLER_CANDIDATES, constraints=(TEXTFOOLER_CHECK,)),
    granularity="word",
    selection="importance",
    strategy="ranked",
    departures=(
        VECTORS_DEPARTURE,
        "Similarity is MiniLM's cosine, not the Universal Sentence Encoder's. Every edit's window is compared with "
        "the original, also in short texts; the authors' code compares with the previous step, and skips short texts.",
        "Keeps the paper's word cosine of 0.7; the authors' code has 0.5 (set `min_cosine`).",
        "Tags with TextBlob's pattern tagger, and each substitute out of context. The stop words are feint's.",
        "Spends no queries on ranking words that have no substitute, or on substitutes that fail a check.",
    ),
)

RECIPES = (DEEPWORDBUG, PWWS, TEXTFOOLER)
