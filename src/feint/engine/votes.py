"""How a victim that answers at random is judged."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from feint.protocol.outputs import Output

SEARCH_VOTES = 5
DECIDING_VOTES = 25
VOTES_TO_CONFIRM = 18
"""Of the deciding votes. A text that fools the victim half the time gets so many in 2 trials of 100."""
VOTING_BUDGET = 2 * DECIDING_VOTES + SEARCH_VOTES
"""The least that lets a row be judged, searched and confirmed by vote."""


def majority(outputs: Sequence[Output]) -> Output:
    decisions: list[Any] = [output.decision for output in outputs]
    return outputs[decisions.index(Counter(decisions).most_common(1)[0][0])]
