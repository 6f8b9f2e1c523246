"""A module for each kind of problem: `kind = "top-p"` is solved by `top_p.solve(file) -> Working`."""
