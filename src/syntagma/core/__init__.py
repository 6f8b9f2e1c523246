"""What every layer stands on: errors, arrays, strings, the document, files, models and threads."""
