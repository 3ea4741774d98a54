# Delivery, update rate, battery life and position error as 1 to 1,000 LoRa tags share four gateways.
duration_s: 300
floor:
  outline: [[0, 0], [40, 0], [40, 30], [0, 30]]
radio:
  technology: lora-868  # SF7 and 20 bytes: 57 ms on one of three channels, to 8 demodulators
anchors:
  - {name: gw1, at: [2, 2], height_m: 3}
  - {name: gw2, at: [38, 2], height_m: 3}
  - {name: gw3, at: [38, 28], height_m: 3}
  - {name: gw4, at: [2, 28], height_m: 3}
survey: {spacing_m: 2, samples: 10}
tags:
  - {name: tag, motion: wander, speed_mps: 0.3, scan_interval_s: 10, battery_mah: 1000}
localizers: [gp-pf, wknn, hybrid-pf]

sweep:
  vary:
    tags.tag.count: [1, 10, 30, 100, 300, 1000]
  seeds: 10

study:
  question: How many tags can four gateways localize?
