"""What parts words that are taken as they are. Unlike `words.py`, this loads no kernel."""

import re

# Only ASCII white space parts words, so a no-break space stays inside one.
split_words = re.compile(r"[^ \t-\r]+").findall
