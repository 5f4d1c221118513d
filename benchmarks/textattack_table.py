"""Write the candidates of TextAttack's PWWS for some rows as a table, so that feint can use the very same.

Run by speed.py with TextAttack's Python: textattack_table.py PEER_FOLDER ROWS.jsonl TABLE.json
"""

import json
import sys
from pathlib import Path

peer, rows, out = map(Path, sys.argv[1:])
sys.path.insert(0, str(peer))
from textattack_baseline import import_textattack  # noqa: E402

textattack = import_textattack()
swap = textattack.transformations.WordSwapWordNet()
stop_words = textattack.constraints.pre_transformation.StopwordModification().stopwords
texts = (json.loads(line)["text"] for line in rows.read_text().splitlines())
words = {word for text in texts for word in textattack.shared.AttackedText(text).words}
table = {word: [] if word in stop_words else sorted(swap._get_replacement_words(word)) for word in words}
out.write_text(json.dumps(table))
