# The three filters in the two rooms and the corridor (the Wi-Fi paper's Figs. 4 to 6).
#
# The paper has 8 still test points in each area. Here 64 fall at random, about 8 in the corridor.
extends: lab
conditions: ideal  # the paper's premise: the surveyor's own radio, on the day of the survey
duration_s: 60
radio: {dropout: {probability: 0}}
tags:
  - {name: point, motion: static, count: 64, scan_interval_s: 2}
localizers: [pf, gp-pf, kelm-pf]

sweep: {split: room, seeds: 20}

study:
  question: Does KELM-PF gain on PF in every area?
  source: Indoor Positioning Algorithm Based on Reconstructed Observation Model and Particle Filter, section 4.1
  published:
    - {localizer: kelm-pf, gain_over: pf, where: {room: room 521}, value: 17.5}
    - {localizer: kelm-pf, gain_over: pf, where: {room: room 520}, value: 17.3}
    - {localizer: kelm-pf, gain_over: pf, where: {room: corridor}, value: 16.1}
