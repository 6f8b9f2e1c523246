"""Run a model over whole corpora: files, folders and JSON Lines, on threads or on a cluster."""
