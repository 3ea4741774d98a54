# 42 offices round a ring corridor, with Wi-Fi APs and BLE beacons, in a building that changes.
#
# To trace reflections from the walls:  --set 'radio.multipath={model: rays, order: 2}'
name: office
duration_s: 300

radio:
  technology: wifi
  shadowing: {drift_db: 1}  # since the survey
  dropout: {probability: 0.05, mean_up_s: 1800, mean_down_s: 30}

anchors:  # those with a technology of their own take its preset, not the keys above
  - {name: ap1, at: [6, 6], height_m: 2.6}
  - {name: ap2, at: [22, 6], height_m: 2.6}
  - {name: ap3, at: [38, 6], height_m: 2.6}
  - {name: ap4, at: [6, 18], height_m: 2.6}
  - {name: ap5, at: [22, 18], height_m: 2.6}
  - {name: ap6, at: [38, 18], height_m: 2.6}
  - {name: ble1, at: [2, 1], height_m: 2.2, technology: ble}
  - {name: ble2, at: [14, 1], height_m: 2.2, technology: ble}
  - {name: ble3, at: [30, 1], height_m: 2.2, technology: ble}
  - {name: ble4, at: [42, 1], height_m: 2.2, technology: ble}
  - {name: ble5, at: [12, 11], height_m: 2.2, technology: ble}
  - {name: ble6, at: [32, 13], height_m: 2.2, technology: ble}
  - {name: ble7, at: [2, 23], height_m: 2.2, technology: ble}
  - {name: ble8, at: [14, 23], height_m: 2.2, technology: ble}
  - {name: ble9, at: [30, 23], height_m: 2.2, technology: ble}
  - {name: ble10, at: [42, 23], height_m: 2.2, technology: ble}

survey: {spacing_m: 1.5, samples: 20}

tags:
  - {name: staff, count: 6, pause_s: 15}
  - {name: visitor, count: 2, gain_db: -4, rssi_slope: 0.9}  # another make of phone
  - {name: trolley, motion: route, speed_mps: 0.5, held: false,
     points: [[1, 6], [43, 6], [43, 18], [1, 18], [1, 6]]}

events:
  - {at_s: 100, anchor: ap2, state: down}
  - {at_s: 160, anchor: ap2, state: up, tx_power_dbm: 12}
  - {at_s: 200, anchor: ble5, at: [13, 8]}
  - {at_s: 240, door: B5, state: closed}

localizers: [pf, gp-pf, kelm-pf, fpl, pso-rf-fpl, hybrid-pf, hybrid-smoother]

floor:
  outline: [[0, 0], [44, 0], [44, 24], [0, 24]]
  walls:
    - {points: [[0, 5], [44, 5]], material: drywall}
    - {points: [[2, 7], [42, 7]], material: drywall}
    - {points: [[2, 12], [42, 12]], material: brick}
    - {points: [[2, 17], [42, 17]], material: drywall}
    - {points: [[0, 19], [44, 19]], material: drywall}
    - {points: [[4, 0], [4, 5]], material: drywall}
    - {points: [[8, 0], [8, 5]], material: drywall}
    - {points: [[12, 0], [12, 5]], material: drywall}
    - {points: [[16, 0], [16, 5]], material: drywall}
    - {points: [[20, 0], [20, 5]], material: drywall}
    - {points: [[24, 0], [24, 5]], material: drywall}
    - {points: [[28, 0], [28, 5]], material: drywall}
    - {points: [[32, 0], [32, 5]], material: drywall}
    - {points: [[36, 0], [36, 5]], material: drywall}
    - {points: [[40, 0], [40, 5]], material: drywall}
    - {points: [[2, 7], [2, 17]], material: concrete}
    - {points: [[6, 7], [6, 17]], material: drywall}
    - {points: [[10, 7], [10, 17]], material: drywall}
    - {points: [[14, 7], [14, 17]], material: drywall}
    - {points: [[18, 7], [18, 17]], material: drywall}
    - {points: [[22, 7], [22, 17]], material: drywall}
    - {points: [[26, 7], [26, 17]], material: drywall}
    - {points: [[30, 7], [30, 17]], material: drywall}
    - {points: [[34, 7], [34, 17]], material: drywall}
    - {points: [[38, 7], [38, 17]], material: drywall}
    - {points: [[42, 7], [42, 17]], material: concrete}
    - {points: [[4, 19], [4, 24]], material: drywall}
    - {points: [[8, 19], [8, 24]], material: drywall}
    - {points: [[12, 19], [12, 24]], material: drywall}
    - {points: [[16, 19], [16, 24]], material: drywall}
    - {points: [[20, 19], [20, 24]], material: drywall}
    - {points: [[24, 19], [24, 24]], material: drywall}
    - {points: [[28, 19], [28, 24]], material: drywall}
    - {points: [[32, 19], [32, 24]], material: drywall}
    - {points: [[36, 19], [36, 24]], material: drywall}
    - {points: [[40, 19], [40, 24]], material: drywall}
  doors:
    - {name: A1, at: [1, 5]}
    - {name: A2, at: [5, 5]}
    - {name: A3, at: [9, 5]}
    - {name: A4, at: [13, 5]}
    - {name: A5, at: [17, 5]}
    - {name: A6, at: [21, 5]}
    - {name: A7, at: [25, 5]}
    - {name: A8, at: [29, 5]}
    - {name: A9, at: [33, 5]}
    - {name: A10, at: [37, 5]}
    - {name: A11, at: [41, 5]}
    - {name: B1, at: [3, 7]}
    - {name: B2, at: [7, 7]}
    - {name: B3, at: [11, 7]}
    - {name: B4, at: [15, 7]}
    - {name: B5, at: [19, 7]}
    - {name: B6, at: [23, 7]}
    - {name: B7, at: [27, 7]}
    - {name: B8, at: [31, 7]}
    - {name: B9, at: [35, 7]}
    - {name: B10, at: [39, 7]}
    - {name: C1, at: [3, 17]}
    - {name: C2, at: [7, 17]}
    - {name: C3, at: [11, 17]}
    - {name: C4, at: [15, 17]}
    - {name: C5, at: [19, 17]}
    - {name: C6, at: [23, 17]}
    - {name: C7, at: [27, 17]}
    - {name: C8, at: [31, 17]}
    - {name: C9, at: [35, 17]}
    - {name: C10, at: [39, 17]}
    - {name: D1, at: [1, 19]}
    - {name: D2, at: [5, 19]}
    - {name: D3, at: [9, 19]}
    - {name: D4, at: [13, 19]}
    - {name: D5, at: [17, 19]}
    - {name: D6, at: [21, 19]}
    - {name: D7, at: [25, 19]}
    - {name: D8, at: [29, 19]}
    - {name: D9, at: [33, 19]}
    - {name: D10, at: [37, 19]}
    - {name: D11, at: [41, 19]}
  rooms:
    - {name: A1, outline: [[0, 0], [4, 0], [4, 5], [0, 5]]}
    - {name: A2, outline: [[4, 0], [8, 0], [8, 5], [4, 5]]}
    - {name: A3, outline: [[8, 0], [12, 0], [12, 5], [8, 5]]}
    - {name: A4, outline: [[12, 0], [16, 0], [16, 5], [12, 5]]}
    - {name: A5, outline: [[16, 0], [20, 0], [20, 5], [16, 5]]}
    - {name: A6, outline: [[20, 0], [24, 0], [24, 5], [20, 5]]}
    - {name: A7, outline: [[24, 0], [28, 0], [28, 5], [24, 5]]}
    - {name: A8, outline: [[28, 0], [32, 0], [32, 5], [28, 5]]}
    - {name: A9, outline: [[32, 0], [36, 0], [36, 5], [32, 5]]}
    - {name: A10, outline: [[36, 0], [40, 0], [40, 5], [36, 5]]}
    - {name: A11, outline: [[40, 0], [44, 0], [44, 5], [40, 5]]}
    - {name: B1, outline: [[2, 7], [6, 7], [6, 12], [2, 12]]}
    - {name: B2, outline: [[6, 7], [10, 7], [10, 12], [6, 12]]}
    - {name: B3, outline: [[10, 7], [14, 7], [14, 12], [10, 12]]}
    - {name: B4, outline: [[14, 7], [18, 7], [18, 12], [14, 12]]}
    - {name: B5, outline: [[18, 7], [22, 7], [22, 12], [18, 12]]}
    - {name: B6, outline: [[22, 7], [26, 7], [26, 12], [22, 12]]}
    - {name: B7, outline: [[26, 7], [30, 7], [30, 12], [26, 12]]}
    - {name: B8, outline: [[30, 7], [34, 7], [34, 12], [30, 12]]}
    - {name: B9, outline: [[34, 7], [38, 7], [38, 12], [34, 12]]}
    - {name: B10, outline: [[38, 7], [42, 7], [42, 12], [38, 12]]}
    - {name: C1, outline: [[2, 12], [6, 12], [6, 17], [2, 17]]}
    - {name: C2, outline: [[6, 12], [10, 12], [10, 17], [6, 17]]}
    - {name: C3, outline: [[10, 12], [14, 12], [14, 17], [10, 17]]}
    - {name: C4, outline: [[14, 12], [18, 12], [18, 17], [14, 17]]}
    - {name: C5, outline: [[18, 12], [22, 12], [22, 17], [18, 17]]}
    - {name: C6, outline: [[22, 12], [26, 12], [26, 17], [22, 17]]}
    - {name: C7, outline: [[26, 12], [30, 12], [30, 17], [26, 17]]}
    - {name: C8, outline: [[30, 12], [34, 12], [34, 17], [30, 17]]}
    - {name: C9, outline: [[34, 12], [38, 12], [38, 17], [34, 17]]}
    - {name: C10, outline: [[38, 12], [42, 12], [42, 17], [38, 17]]}
    - {name: D1, outline: [[0, 19], [4, 19], [4, 24], [0, 24]]}
    - {name: D2, outline: [[4, 19], [8, 19], [8, 24], [4, 24]]}
    - {name: D3, outline: [[8, 19], [12, 19], [12, 24], [8, 24]]}
    - {name: D4, outline: [[12, 19], [16, 19], [16, 24], [12, 24]]}
    - {name: D5, outline: [[16, 19], [20, 19], [20, 24], [16, 24]]}
    - {name: D6, outline: [[20, 19], [24, 19], [24, 24], [20, 24]]}
    - {name: D7, outline: [[24, 19], [28, 19], [28, 24], [24, 24]]}
    - {name: D8, outline: [[28, 19], [32, 19], [32, 24], [28, 24]]}
    - {name: D9, outline: [[32, 19], [36, 19], [36, 24], [32, 24]]}
    - {name: D10, outline: [[36, 19], [40, 19], [40, 24], [36, 24]]}
    - {name: D11, outline: [[40, 19], [44, 19], [44, 24], [40, 24]]}
