"""Characters, word features, and small linear models over them."""
