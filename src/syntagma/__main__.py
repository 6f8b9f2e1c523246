"""`python -m syntagma` is the `syntagma` command."""

from syntagma.cli import main

if __name__ == "__main__":
    main()
