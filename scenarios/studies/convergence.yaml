# The three filters' error over a still tag's first scans (the Wi-Fi paper's Figs. 7 and 8).
extends: lab
conditions: ideal  # the paper's premise: the surveyor's own radio, on the day of the survey
duration_s: 30
radio: {dropout: {probability: 0}}
tags:
  - {name: point, motion: static, count: 24, scan_interval_s: 2}
localizers: [pf, gp-pf, kelm-pf]

sweep: {split: scan, seeds: 20}

study:
  question: Does KELM-PF settle sooner than PF and GP-PF?
  source: Indoor Positioning Algorithm Based on Reconstructed Observation Model and Particle Filter, section 4.3
