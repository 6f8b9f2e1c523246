"""Find the passages that answer a query: by BM25, by TF-IDF, by embeddings, or by a fusion."""
