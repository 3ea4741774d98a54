"""Fitting a scenario, the twin, to a measured survey.

`twin.fit_twin` takes the steps in order:

1. It chooses the `technology`, and looks for `mistakes` that were made in the field.
2. It fits a `draft`: the `anchors` and their `boxes`, the `receiver`, the mean `propagation` on
   each level, the `covariance` of what is left, and from those the `radio`; then the `floors`, the
   `stairs`, the `tags` and the loss through `slabs`.
3. `matching` adjusts the draft until its `held_out` errors are those of the measured survey.
4. The `conditions` add what no survey holds, such as the `drift` since.

`prediction` then gives the twin's errors with their intervals.
"""
