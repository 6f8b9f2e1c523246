"""NLTK as a command: the likeliest tree of each line.

python -m benchmarks.peers.nltk_parser GRAMMAR TEXT
"""

import sys
from pathlib import Path

import nltk

grammar, text = (Path(name).read_text("utf-8") for name in sys.argv[1:])
parser = nltk.ViterbiParser(nltk.PCFG.fromstring(grammar), max_time=None)
for line in text.splitlines():
    print(parser.parse_one(line.split()).pformat(sys.maxsize))
