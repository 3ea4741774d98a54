"""Where to mount anchors, and how many a target takes.

`solution.solve` takes a `problem`. The `planner` proposes layouts by a `search` among `mounts` for
the least `objective`, which a quick `surrogate` gives, and `trials` judge them in full simulation.
`fewest` repeats that for a target, and `robustness` tries the answer on `variations` of the site.
"""
