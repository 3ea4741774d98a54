# Six rooms along a hall, 24 × 14 m, with an SX1280 LoRa gateway in each corner.
#
# From the PSO-RF-FPL paper: the size, the gateways, 83 nodes and 72 test points. The rooms and
# the nodes' places are a guess.
name: cross-room
duration_s: 40

floor:
  outline: [[0, 0], [24, 0], [24, 14], [0, 14]]
  walls:
    - {points: [[0, 6], [24, 6]], material: brick}
    - {points: [[0, 8], [24, 8]], material: brick}
    - {points: [[8, 0], [8, 6]], material: drywall}
    - {points: [[16, 0], [16, 6]], material: drywall}
    - {points: [[8, 8], [8, 14]], material: drywall}
    - {points: [[16, 8], [16, 14]], material: drywall}
  doors:
    - {at: [6, 6], width_m: 1}
    - {at: [12, 6], width_m: 1}
    - {at: [18, 6], width_m: 1}
    - {at: [6, 8], width_m: 1}
    - {at: [12, 8], width_m: 1}
    - {at: [18, 8], width_m: 1}

radio:
  technology: lora-2400  # SX1280, with RSSI and ranges; its range error is unvalidated indoors

anchors:
  - {name: gw1, at: [0, 0]}
  - {name: gw2, at: [24, 0]}
  - {name: gw3, at: [24, 14]}
  - {name: gw4, at: [0, 14]}

survey:
  samples: 200
  scan_interval_s: 2
  points: [
    [1, 1], [3, 1], [5, 1], [7, 1], [9, 1], [11, 1], [13, 1], [15, 1], [17, 1], [19, 1], [21, 1],
    [23, 1], [23, 3], [21, 3], [19, 3], [17, 3], [15, 3], [13, 3], [11, 3], [9, 3], [7, 3],
    [5, 3], [3, 3], [1, 3], [1, 5], [3, 5], [5, 5], [7, 5], [9, 5], [11, 5], [13, 5], [15, 5],
    [17, 5], [19, 5], [21, 5], [23, 5], [23, 7], [21, 7], [19, 7], [17, 7], [15, 7], [13, 7],
    [11, 7], [9, 7], [7, 7], [5, 7], [3, 7], [1, 7], [1, 9], [3, 9], [5, 9], [7, 9], [9, 9],
    [11, 9], [13, 9], [15, 9], [17, 9], [19, 9], [21, 9], [23, 9], [23, 11], [21, 11], [19, 11],
    [17, 11], [15, 11], [13, 11], [11, 11], [9, 11], [7, 11], [5, 11], [3, 11], [1, 11], [1, 13],
    [3, 13], [5, 13], [7, 13], [9, 13], [11, 13], [13, 13], [15, 13], [17, 13], [19, 13], [21, 13]]

tags:  # test points at random places
  - {name: point, motion: static, count: 72, scan_interval_s: 2}

localizers:
  - pf
  - gp-pf
  - kelm-pf
  - fpl
  - rf-fpl
  - pso-rf-fpl
  - hybrid-pf
  - hybrid-smoother
