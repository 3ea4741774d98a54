"""How a site is surveyed: on a grid, on a walk, or by a crowd."""
