"""English words that say little about a text's subject, spelled as `text.terms` folds them.

Function words that are also common as names or nouns (`us`, `may`, `mine`, the `t` of T cells) are left out.
A model saves the list that it was made with.

>>> "the" in ENGLISH, "owl" in ENGLISH
(True, False)
"""

_BY_KIND = {
    "determiners": """a an the this that these those each every either neither some any such both
        other another all few more most own same""",
    "pronouns": """i me my myself we our ours ourselves you your yours yourself yourselves he him his himself
        she her hers herself it its itself they them their theirs themselves anyone anything there here""",
    "question words": "what which who whom whose when where why how whether",
    "auxiliaries": """am is are was were be been being do does did doing have has had having
        can could will would should shall might must""",
    "prepositions": """about among as at between by during for from in into of on onto per through to toward
        towards upon via with within above below before after against over under up down out off""",
    "conjunctions": "and or nor but if then than so because although though while whereas until unless",
    "particles": "no not also too very just thus hence however therefore only again further once now",
    "pieces of contractions": """s ll ve don doesn didn isn aren wasn weren hasn hadn couldn wouldn shouldn
        's 'll 've 're 'd 'm n't ’s ’ll ’ve ’re ’d ’m n’t""",
}

ENGLISH = frozenset(" ".join(_BY_KIND.values()).split())
