"""Learn the sentiment of reviews from two sites, and see how much of it carries over to a third.

    python examples/review_sentiment.py sentiment-amazon_cells.tsv sentiment-imdb.tsv sentiment-yelp.tsv

The data is Sentiment Labelled Sentences (Kotzias, Denil, de Freitas and Smyth 2015; CC BY 4.0): a sentence,
a tab, and 1 if it is positive or 0 if not.
"""

import sys

import syntagma

*known, new = sys.argv[1:]
examples = syntagma.read_examples(known)

# A list lets words that training never met count along with those that it did.
word_lists = {
    "praise": ["delicious", "excellent", "friendly", "great", "love", "perfect", "tasty", "well done"],
    "blame": ["awful", "bad", "bland", "disappointed", "never again", "poor", "rude", "terrible", "worst"],
}
for features in ({}, {"word_lists": word_lists}):
    model = syntagma.Classifier.train(examples.rows, examples.labels, features=features)
    scores = model.evaluate(new)
    interval = "{:.3f} to {:.3f}".format(*scores["intervals"]["accuracy"].values())
    print(f"{'with' if features else 'without'} lists: accuracy {scores['accuracy']:.3f} ({interval})")

print(model.explain("The soup was bland, and the waiter was rude."))
