# A 72 × 2 m corridor with four SX1280 LoRa gateways, nearly in line.
#
# From the PSO-RF-FPL paper: the size, the gateways, 48 nodes and 41 test points. The nodes'
# places are a guess.
name: corridor
duration_s: 40

floor:
  outline: [[0, 0], [72, 0], [72, 2], [0, 2]]

radio:
  technology: lora-2400  # SX1280, with RSSI and ranges; its range error is unvalidated indoors

anchors:
  - {name: gw1, at: [15, 1]}
  - {name: gw2, at: [30, 1.5]}
  - {name: gw3, at: [45, 0.5]}
  - {name: gw4, at: [60, 1]}

survey:
  samples: 200
  scan_interval_s: 2
  points: [
    [0.75, 0.5], [2.25, 1.5], [3.75, 0.5], [5.25, 1.5], [6.75, 0.5], [8.25, 1.5], [9.75, 0.5],
    [11.25, 1.5], [12.75, 0.5], [14.25, 1.5], [15.75, 0.5], [17.25, 1.5], [18.75, 0.5],
    [20.25, 1.5], [21.75, 0.5], [23.25, 1.5], [24.75, 0.5], [26.25, 1.5], [27.75, 0.5],
    [29.25, 1.5], [30.75, 0.5], [32.25, 1.5], [33.75, 0.5], [35.25, 1.5], [36.75, 0.5],
    [38.25, 1.5], [39.75, 0.5], [41.25, 1.5], [42.75, 0.5], [44.25, 1.5], [45.75, 0.5],
    [47.25, 1.5], [48.75, 0.5], [50.25, 1.5], [51.75, 0.5], [53.25, 1.5], [54.75, 0.5],
    [56.25, 1.5], [57.75, 0.5], [59.25, 1.5], [60.75, 0.5], [62.25, 1.5], [63.75, 0.5],
    [65.25, 1.5], [66.75, 0.5], [68.25, 1.5], [69.75, 0.5], [71.25, 1.5]]

tags:  # test points at random places
  - {name: point, motion: static, count: 41, scan_interval_s: 2}

localizers:
  - pf
  - gp-pf
  - kelm-pf
  - fpl
  - rf-fpl
  - pso-rf-fpl
  - hybrid-pf
  - hybrid-smoother
