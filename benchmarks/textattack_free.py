"""Time TextAttack's PWWS on a victim that costs nothing and never changes its answer.

Run by speed.py with TextAttack's Python: textattack_free.py PEER_FOLDER ROWS.jsonl
"""

import json
import sys
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, sys.argv[1])
from textattack_baseline import import_textattack

textattack = import_textattack()


class Free(textattack.models.wrappers.ModelWrapper):
    model = None

    def __call__(self, texts):
        return np.array([[0.1, 0.9]] * len(texts))


attack = textattack.attack_recipes.PWWSRen2019.build(Free())
attack.attack("a fine film", 1)  # WordNet loads on first use.
row, started = json.loads(Path(sys.argv[2]).read_text()), time.perf_counter()
result = attack.attack(row["text"], row["label"])
print(json.dumps({"seconds": time.perf_counter() - started, "queries": result.num_queries}))
