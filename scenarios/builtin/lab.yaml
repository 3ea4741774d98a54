# Two Wi-Fi laboratories and the corridor between them, with walkers and lost readings.
#
# The areas (80, 20 and 60 m²), the 8 APs and the 60 samples are the KELM-PF paper's. The shapes,
# the doors and the APs' places are a plausible guess. Positions are [x, y] in metres.
name: lab
seed: 1
duration_s: 120

floor:
  outline: [[0, 0], [20, 0], [20, 8], [0, 8]]
  walls:
    - {points: [[10, 0], [10, 8]], material: brick}      # or  loss_db: 6
    - {points: [[12.5, 0], [12.5, 8]], material: brick}
  doors:                                                 # cut into the wall they lie on
    - {name: west, at: [10, 2], width_m: 1}
    - {name: east, at: [12.5, 6], width_m: 1}
  rooms:
    - {name: room 521, outline: [[0, 0], [10, 0], [10, 8], [0, 8]]}
    - {name: corridor, outline: [[10, 0], [12.5, 0], [12.5, 8], [10, 8]]}
    - {name: room 520, outline: [[12.5, 0], [20, 0], [20, 8], [12.5, 8]]}

radio:
  technology: wifi             # fills in the channel; any key here overrides it
  dropout: {probability: 0.1}  # of each reading

anchors:
  - {name: ap1, at: [0.5, 0.5]}
  - {name: ap2, at: [9.5, 0.5]}
  - {name: ap3, at: [9.5, 7.5]}
  - {name: ap4, at: [0.5, 7.5]}
  - {name: ap5, at: [13, 0.5]}
  - {name: ap6, at: [19.5, 0.5]}
  - {name: ap7, at: [19.5, 7.5]}
  - {name: ap8, at: [13, 7.5]}

survey: {spacing_m: 1, samples: 60, scan_interval_s: 2}

tags:
  - {name: walker, motion: wander, speed_mps: 1, scan_interval_s: 1, count: 3}

# events:
#   - {at_s: 60, anchor: ap2, state: down}
#   - {at_s: 90, door: west, state: closed}

localizers: [pf, gp-pf, kelm-pf, fpl, pso-rf-fpl, hybrid-pf, hybrid-smoother]
