"""Find the passages that answer each of a table of questions, and write them out with their sources.

    python examples/question_passages.py DOCUMENTS QUESTIONS answers.csv [ENCODER]

DOCUMENTS is a folder of text files, a table or JSON Lines. QUESTIONS has a column `question`, or one on each
line. With the extra `hub`, give sentence-transformers/all-MiniLM-L6-v2 as ENCODER to match meanings too.
"""

import sys

import syntagma

documents, questions, output, *encoder = sys.argv[1:]

# Passages of about a paragraph are short enough to read.
index = syntagma.Index.build(documents, passages=120, encoder=encoder[0] if encoder else None)

answers = index.answer(questions, k=3)
syntagma.write_table(answers, output)

question = answers.strings("question")[0]
print(question)
for hit in index.search(question, k=3):
    print(f"  {hit.id}: {hit.snippet}")
print(index.explain(question))
