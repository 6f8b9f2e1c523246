"""One module for each table of docs/performance.md. Each lists its `RACES`, and imports nothing heavy."""
