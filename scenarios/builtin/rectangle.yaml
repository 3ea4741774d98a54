# An open 12 × 6 m room with three SX1280 LoRa gateways.
#
# From the PSO-RF-FPL paper: the size, the gateways, 55 nodes and 40 test points. It does not
# krige this site. The nodes' places are a guess.
name: rectangle
duration_s: 40

floor:
  outline: [[0, 0], [12, 0], [12, 6], [0, 6]]

radio:
  technology: lora-2400  # SX1280, with RSSI and ranges; its range error is unvalidated indoors

anchors:
  - {name: gw1, at: [0, 0]}
  - {name: gw2, at: [6, 6]}
  - {name: gw3, at: [12, 0]}

survey:
  samples: 200
  scan_interval_s: 2
  points: [
    [1, 1], [2, 1], [3, 1], [4, 1], [5, 1], [6, 1], [7, 1], [8, 1], [9, 1], [10, 1], [11, 1],
    [11, 2], [10, 2], [9, 2], [8, 2], [7, 2], [6, 2], [5, 2], [4, 2], [3, 2], [2, 2], [1, 2],
    [1, 3], [2, 3], [3, 3], [4, 3], [5, 3], [6, 3], [7, 3], [8, 3], [9, 3], [10, 3], [11, 3],
    [11, 4], [10, 4], [9, 4], [8, 4], [7, 4], [6, 4], [5, 4], [4, 4], [3, 4], [2, 4], [1, 4],
    [1, 5], [2, 5], [3, 5], [4, 5], [5, 5], [6, 5], [7, 5], [8, 5], [9, 5], [10, 5], [11, 5]]

tags:  # test points at random places
  - {name: point, motion: static, count: 40, scan_interval_s: 2}

localizers:
  - pf
  - gp-pf
  - kelm-pf
  - {name: fpl, kriging: false}
  - {name: rf-fpl, kriging: false}
  - {name: pso-rf-fpl, kriging: false}
  - hybrid-pf
  - hybrid-smoother
