# A 60 × 34 m warehouse with metal racks, UWB anchors that trace reflections, and LoRa gateways.
name: warehouse
duration_s: 300

floor:
  outline: [[0, 0], [60, 0], [60, 34], [0, 34]]
  outline_material: concrete
  rooms:
    - {name: dock, outline: [[0, 0], [13, 0], [13, 34], [0, 34]]}
    - {name: racks, outline: [[13, 0], [60, 0], [60, 34], [13, 34]]}
  obstacles:  # loaded racks reflect as metal, but are not solid: their loss is a guess
    - {outline: [[14, 4], [32, 4], [32, 5.2], [14, 5.2]], material: metal, loss_db: 9, height_m: 6}
    - {outline: [[14, 9], [32, 9], [32, 10.2], [14, 10.2]], material: metal, loss_db: 9, height_m: 6}
    - {outline: [[14, 14], [32, 14], [32, 15.2], [14, 15.2]], material: metal, loss_db: 9, height_m: 6}
    - {outline: [[14, 19], [32, 19], [32, 20.2], [14, 20.2]], material: metal, loss_db: 9, height_m: 6}
    - {outline: [[14, 24], [32, 24], [32, 25.2], [14, 25.2]], material: metal, loss_db: 9, height_m: 6}
    - {outline: [[14, 29], [32, 29], [32, 30.2], [14, 30.2]], material: metal, loss_db: 9, height_m: 6}
    - {outline: [[37, 4], [55, 4], [55, 5.2], [37, 5.2]], material: metal, loss_db: 9, height_m: 6}
    - {outline: [[37, 9], [55, 9], [55, 10.2], [37, 10.2]], material: metal, loss_db: 9, height_m: 6}
    - {outline: [[37, 14], [55, 14], [55, 15.2], [37, 15.2]], material: metal, loss_db: 9, height_m: 6}
    - {outline: [[37, 19], [55, 19], [55, 20.2], [37, 20.2]], material: metal, loss_db: 9, height_m: 6}
    - {outline: [[37, 24], [55, 24], [55, 25.2], [37, 25.2]], material: metal, loss_db: 9, height_m: 6}
    - {outline: [[37, 29], [55, 29], [55, 30.2], [37, 30.2]], material: metal, loss_db: 9, height_m: 6}

radio:
  technology: uwb
  multipath: {model: rays, order: 1}  # a blocked direct path reads long

anchors:  # the duty cycle lets a tag reach the gateways once in six scans
  - {name: gw1, at: [3, 3], height_m: 7, technology: lora-868}
  - {name: gw2, at: [50, 2], height_m: 7, technology: lora-868}
  - {name: gw3, at: [50, 32], height_m: 7, technology: lora-868}
  - {name: gw4, at: [3, 31], height_m: 7, technology: lora-868}
  - {name: uwb1, at: [1, 12], height_m: 4}
  - {name: uwb2, at: [1, 22], height_m: 4}
  - {name: uwb3, at: [12, 2], height_m: 4}
  - {name: uwb4, at: [12, 32], height_m: 4}
  - {name: uwb5, at: [34.5, 7], height_m: 4}
  - {name: uwb6, at: [34.5, 12], height_m: 4}
  - {name: uwb7, at: [34.5, 27], height_m: 4}
  - {name: uwb8, at: [58, 2], height_m: 4}
  - {name: uwb9, at: [58, 12], height_m: 4}
  - {name: uwb10, at: [58, 22], height_m: 4}
  - {name: uwb11, at: [58, 32], height_m: 4}
  - {name: uwb12, at: [11, 17], height_m: 4}

survey: {spacing_m: 2, samples: 10}

tags:
  - {name: picker, count: 8, pause_s: 10}
  - {name: forklift, count: 2, speed_mps: 2, height_m: 2, held: false}
  - {name: pallet, motion: static, count: 20, scan_interval_s: 10, battery_mah: 1000}

localizers: [pf, gp-pf, kelm-pf, fpl, pso-rf-fpl, trilateration, hybrid-pf, hybrid-smoother]
