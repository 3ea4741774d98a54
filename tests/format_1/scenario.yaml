name: two-rooms
seed: 1
duration_s: 6
floor:
  outline: [[0, 0], [16, 0], [16, 10], [0, 10]]
  walls:
    - {points: [[8, 0], [8, 10]], material: brick}
    - {points: [[0, 4], [8, 4]], loss_db: 6}
  doors:
    - {name: hall, at: [8, 7], width_m: 1}
    - {at: [4, 4], width_m: 1}
  rooms:
    - {name: office, outline: [[8, 0], [16, 0], [16, 10], [8, 10]]}
  obstacles:
    - {outline: [[11, 4], [13, 4], [13, 5], [11, 5]], material: metal, height_m: 2}
radio:
  technology: wifi-rtt
  dropout: {probability: 0.1}
anchors:
  - {name: ap1, at: [1, 1]}
  - {name: ap2, at: [15, 1]}
  - {name: ap3, at: [15, 9]}
survey: {spacing_m: 4, samples: 2}
tags:
  - {name: cart, motion: route, points: [[2, 2], [14, 8]], speed_mps: 0.5}
  - {name: probe, motion: static, at: [3, 3]}
events:
  - {at_s: 3, anchor: ap2, state: down}
  - {at_s: 4, door: hall, state: closed}
localizers: [wknn, pf, gp-pf, kelm-pf, fpl, pso-rf-fpl, hybrid-pf]
sweep:
  vary: {survey.spacing_m: [3, 4]}
  seeds: 2
