"""The small calculations of a course, typed as TOML and solved by the models' own code."""
