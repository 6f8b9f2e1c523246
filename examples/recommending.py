"""Recommend items from a table of user, item and rating, and show how one prediction comes about.

    python examples/recommending.py [ratings.csv]

MovieLens' `ratings.csv` works as it is. The one beside this file is made up: its odd-numbered readers like
novels of manners, and the others like tales of terror.
"""

import random
import sys
from pathlib import Path

import syntagma

table = syntagma.read_table(sys.argv[1] if sys.argv[1:] else Path(__file__).with_name("ratings.csv"))
ratings = list(zip(table.strings(1), table.strings(2), table.numbers(3), strict=True))
user = ratings[0][0]

# Hold a tenth out, to see how much the model knows beyond the mean rating.
random.Random(0).shuffle(ratings)
held_out, rest = ratings[: len(ratings) // 10], ratings[len(ratings) // 10 :]
scores = syntagma.Recommender.train(rest).evaluate(held_out)
print(f"RMSE {scores['rmse']:.2f}, where the mean rating gives {scores['baseline_rmse']:.2f}")

model = syntagma.Recommender.train(ratings)
found = model.recommend(user, k=3)
for item, rating in found:
    print(f"for {user}: {item}, {rating:.1f}")

print(model.explain((user, found[0].item)))
