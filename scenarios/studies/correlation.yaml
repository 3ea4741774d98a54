# How the answer to "how dense?" moves with the distance over which shadowing changes.
extends: density
tags:
  - {name: still, motion: static, count: 24, scan_interval_s: 2}
localizers: [gp-pf, wknn]

sweep:
  vary:
    radio.shadowing.correlation_m: [0.5, 1, 3, 10]
  split: null

study:
  question: When does a denser survey pay?
  source: ""
  published: []
