# Three storeys round an atrium, with stairs, a lift, Wi-Fi on every level and two LoRa gateways.
#
# To see who waits for the lift:  floorwave simulate hospital --event-log
name: hospital
duration_s: 300

radio:
  technology: wifi
  shadowing: {drift_db: 1}  # since the survey

anchors:  # the duty cycle lets a tag reach the gateways only in some of its scans
  - {name: apGa, at: [4, 3], level: G, height_m: 2.7}
  - {name: apGb, at: [21, 3], level: G, height_m: 2.7}
  - {name: apGc, at: [38, 3], level: G, height_m: 2.7}
  - {name: apGd, at: [4, 19], level: G, height_m: 2.7}
  - {name: apGe, at: [21, 19], level: G, height_m: 2.7}
  - {name: apGf, at: [38, 19], level: G, height_m: 2.7}
  - {name: ap1a, at: [4, 3], level: "1", height_m: 2.7}
  - {name: ap1b, at: [21, 3], level: "1", height_m: 2.7}
  - {name: ap1c, at: [38, 3], level: "1", height_m: 2.7}
  - {name: ap1d, at: [4, 19], level: "1", height_m: 2.7}
  - {name: ap1e, at: [21, 19], level: "1", height_m: 2.7}
  - {name: ap1f, at: [38, 19], level: "1", height_m: 2.7}
  - {name: ap2a, at: [4, 3], level: "2", height_m: 2.7}
  - {name: ap2b, at: [21, 3], level: "2", height_m: 2.7}
  - {name: ap2c, at: [38, 3], level: "2", height_m: 2.7}
  - {name: ap2d, at: [4, 19], level: "2", height_m: 2.7}
  - {name: ap2e, at: [21, 19], level: "2", height_m: 2.7}
  - {name: ap2f, at: [38, 19], level: "2", height_m: 2.7}
  - {name: gwG, at: [8, 11], level: G, height_m: 2.7, technology: lora-868}
  - {name: gw2, at: [34, 11], level: "2", height_m: 2.7, technology: lora-868}

survey: {spacing_m: 2, samples: 10}

tags:
  - {name: nurse, count: 4, pause_s: 15, level_stay_s: 120}
  - {name: visitor, count: 2, level: G, pause_s: 10, level_stay_s: 60, gain_db: -4}
  - {name: bed, motion: route, takes: [lifts], speed_mps: 0.7, height_m: 0.9, held: false,
     points: [[6, 3, G], [3, 19], [27, 3, "2"]]}  # emergency, x-ray, a ward
  - {name: pump, motion: static, count: 6, scan_interval_s: 10}

localizers: [wknn, sorensen-knn, knn-kalman, gp-pf, hybrid-pf, hybrid-smoother]

stairs: [{at: [2, 11], levels: [G, "1", "2"]}]
lifts: [{at: [40, 11], levels: [G, "1", "2"], capacity: 4}]

levels:
  - name: G
    floor:
      outline: [[0, 0], [42, 0], [42, 22], [0, 22]]
      walls:
        - {points: [[0, 6], [42, 6]], material: drywall}
        - {points: [[0, 16], [42, 16]], material: drywall}
        - {points: [[12, 0], [12, 6]], material: drywall}
        - {points: [[18, 0], [18, 6]], material: drywall}
        - {points: [[24, 0], [24, 6]], material: drywall}
        - {points: [[30, 0], [30, 6]], material: drywall}
        - {points: [[6, 16], [6, 22]], material: concrete}
        - {points: [[12, 16], [12, 22]], material: concrete}
        - {points: [[24, 16], [24, 22]], material: drywall}
        - {points: [[30, 16], [30, 22]], material: drywall}
        - {points: [[36, 16], [36, 22]], material: drywall}
        - {points: [[0, 8.5], [5, 8.5], [5, 13.5], [0, 13.5]], material: concrete}
        - {points: [[42, 8.5], [37, 8.5], [37, 13.5], [42, 13.5]], material: concrete}
      doors:
        - {name: emergency, at: [2, 6], width_m: 1.2}
        - {name: triage, at: [14, 6], width_m: 1.2}
        - {name: reception, at: [20, 6], width_m: 1.2}
        - {name: pharmacy, at: [26, 6], width_m: 1.2}
        - {name: cafe, at: [32, 6], width_m: 1.2}
        - {name: x-ray, at: [2, 16], width_m: 1.2}
        - {name: scanner, at: [8, 16], width_m: 1.2}
        - {name: laboratory, at: [14, 16], width_m: 1.2}
        - {name: clinic A, at: [26, 16], width_m: 1.2}
        - {name: clinic B, at: [32, 16], width_m: 1.2}
        - {name: stores, at: [38, 16], width_m: 1.2}
        - {name: stairwell, at: [5, 11], width_m: 1.2}
        - {name: lift, at: [37, 11], width_m: 1.4}
      rooms:
        - {name: emergency, outline: [[0, 0], [12, 0], [12, 6], [0, 6]]}
        - {name: triage, outline: [[12, 0], [18, 0], [18, 6], [12, 6]]}
        - {name: reception, outline: [[18, 0], [24, 0], [24, 6], [18, 6]]}
        - {name: pharmacy, outline: [[24, 0], [30, 0], [30, 6], [24, 6]]}
        - {name: cafe, outline: [[30, 0], [42, 0], [42, 6], [30, 6]]}
        - {name: x-ray, outline: [[0, 16], [6, 16], [6, 22], [0, 22]]}
        - {name: scanner, outline: [[6, 16], [12, 16], [12, 22], [6, 22]]}
        - {name: laboratory, outline: [[12, 16], [24, 16], [24, 22], [12, 22]]}
        - {name: clinic A, outline: [[24, 16], [30, 16], [30, 22], [24, 22]]}
        - {name: clinic B, outline: [[30, 16], [36, 16], [36, 22], [30, 22]]}
        - {name: stores, outline: [[36, 16], [42, 16], [42, 22], [36, 22]]}
        - {name: stairwell, outline: [[0, 8.5], [5, 8.5], [5, 13.5], [0, 13.5]]}
        - {name: lift, outline: [[37, 8.5], [42, 8.5], [42, 13.5], [37, 13.5]]}
        - {name: west hall, outline: [[0, 6], [21, 6], [21, 16], [0, 16]]}
        - {name: east hall, outline: [[21, 6], [42, 6], [42, 16], [21, 16]]}
  - name: "1"
    elevation_m: 4
    floor:
      outline: [[0, 0], [42, 0], [42, 22], [0, 22]]
      holes: [[[14, 8.5], [28, 8.5], [28, 13.5], [14, 13.5]]]  # the atrium
      walls:
        - {points: [[0, 6], [42, 6]], material: drywall}
        - {points: [[0, 16], [42, 16]], material: drywall}
        - {points: [[6, 0], [6, 6]], material: drywall}
        - {points: [[12, 0], [12, 6]], material: drywall}
        - {points: [[18, 0], [18, 6]], material: drywall}
        - {points: [[24, 0], [24, 6]], material: drywall}
        - {points: [[30, 0], [30, 6]], material: drywall}
        - {points: [[36, 0], [36, 6]], material: drywall}
        - {points: [[6, 16], [6, 22]], material: drywall}
        - {points: [[12, 16], [12, 22]], material: drywall}
        - {points: [[18, 16], [18, 22]], material: drywall}
        - {points: [[24, 16], [24, 22]], material: drywall}
        - {points: [[30, 16], [30, 22]], material: drywall}
        - {points: [[36, 16], [36, 22]], material: drywall}
        - {points: [[0, 8.5], [5, 8.5], [5, 13.5], [0, 13.5]], material: concrete}
        - {points: [[42, 8.5], [37, 8.5], [37, 13.5], [42, 13.5]], material: concrete}
      doors:
        - {name: ward A, at: [2, 6], width_m: 1.2}
        - {name: ward B, at: [8, 6], width_m: 1.2}
        - {name: ward C, at: [14, 6], width_m: 1.2}
        - {name: nurses, at: [20, 6], width_m: 1.2}
        - {name: ward D, at: [26, 6], width_m: 1.2}
        - {name: ward E, at: [32, 6], width_m: 1.2}
        - {name: ward F, at: [38, 6], width_m: 1.2}
        - {name: ward G, at: [2, 16], width_m: 1.2}
        - {name: ward H, at: [8, 16], width_m: 1.2}
        - {name: ward J, at: [14, 16], width_m: 1.2}
        - {name: treatment, at: [20, 16], width_m: 1.2}
        - {name: ward K, at: [26, 16], width_m: 1.2}
        - {name: ward L, at: [32, 16], width_m: 1.2}
        - {name: ward M, at: [38, 16], width_m: 1.2}
        - {name: stairwell, at: [5, 11], width_m: 1.2}
        - {name: lift, at: [37, 11], width_m: 1.4}
      rooms:
        - {name: ward A, outline: [[0, 0], [6, 0], [6, 6], [0, 6]]}
        - {name: ward B, outline: [[6, 0], [12, 0], [12, 6], [6, 6]]}
        - {name: ward C, outline: [[12, 0], [18, 0], [18, 6], [12, 6]]}
        - {name: nurses, outline: [[18, 0], [24, 0], [24, 6], [18, 6]]}
        - {name: ward D, outline: [[24, 0], [30, 0], [30, 6], [24, 6]]}
        - {name: ward E, outline: [[30, 0], [36, 0], [36, 6], [30, 6]]}
        - {name: ward F, outline: [[36, 0], [42, 0], [42, 6], [36, 6]]}
        - {name: ward G, outline: [[0, 16], [6, 16], [6, 22], [0, 22]]}
        - {name: ward H, outline: [[6, 16], [12, 16], [12, 22], [6, 22]]}
        - {name: ward J, outline: [[12, 16], [18, 16], [18, 22], [12, 22]]}
        - {name: treatment, outline: [[18, 16], [24, 16], [24, 22], [18, 22]]}
        - {name: ward K, outline: [[24, 16], [30, 16], [30, 22], [24, 22]]}
        - {name: ward L, outline: [[30, 16], [36, 16], [36, 22], [30, 22]]}
        - {name: ward M, outline: [[36, 16], [42, 16], [42, 22], [36, 22]]}
        - {name: stairwell, outline: [[0, 8.5], [5, 8.5], [5, 13.5], [0, 13.5]]}
        - {name: lift, outline: [[37, 8.5], [42, 8.5], [42, 13.5], [37, 13.5]]}
        - {name: west gallery, outline: [[0, 6], [21, 6], [21, 16], [0, 16]]}
        - {name: east gallery, outline: [[21, 6], [42, 6], [42, 16], [21, 16]]}
  - {name: "2", like: "1", elevation_m: 8}
