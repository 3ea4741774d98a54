# Every value is spelt out, so this file reruns to the same numbers.
name: two-rooms
seed: 1
duration_s: 6.0
floor:
  outline: [[0.0, 0.0], [16.0, 0.0], [16.0, 10.0], [0.0, 10.0]]
  walls:
    - {material: brick, points: [[8.0, 0.0], [8.0, 10.0]]}
    - {loss_db: 6.0, points: [[0.0, 4.0], [8.0, 4.0]]}
  doors:
    - {name: hall, at: [8.0, 7.0], width_m: 1.0}
    - {at: [4.0, 4.0], width_m: 1.0}
  rooms:
    - {name: office, outline: [[8.0, 0.0], [16.0, 0.0], [16.0, 10.0], [8.0, 10.0]]}
  obstacles:
    - {material: metal, outline: [[11.0, 4.0], [13.0, 4.0], [13.0, 5.0], [11.0, 5.0]]}
  outline_material: brick
radio:
  technology: wifi-rtt
  frequency_mhz: 2437.0
  bandwidth_mhz: 20.0
  tx_power_dbm: 15.0
  sensitivity_dbm: -95.0
  dead_spots: null
  path_loss: {model: log-distance, exponent: 2.2, reference_db: 40.0, walls: measured}
  wall_loss_db: {}
  shadowing: {sigma_db: 2.5, correlation_m: 3.0, drift_db: 0.0}
  multipath: {model: rician, k_db: 7.0, order: 2, dynamic_range_db: 25.0, first_path_db: 10.0}
  terms: []
  noise_db: 1.0
  noise_scans: 1
  rssi_step_db: 1.0
  dropout: {probability: 0.1, mean_up_s: null, mean_down_s: null}
  ranging: {sigma_m: 0.8, sigma_per_m: 0.0, correlation_m: 0.5, noise_m: 0.3, bias_m: 0.0, scale: 1.0, wall_bias_m: 0.5, wild_probability: 0.01, wild_scale: 10.0}
  access: {model: wifi, channels: 3, dwell_s: 0.03, passive: false, beacon_interval_s: 0.1024}
anchors:
  - {name: ap1, at: [1.0, 1.0], height_m: 1.2, gain_db: 0.0}
  - {name: ap2, at: [15.0, 1.0], height_m: 1.2, gain_db: 0.0}
  - {name: ap3, at: [15.0, 9.0], height_m: 1.2, gain_db: 0.0}
survey:
  spacing_m: 4.0
  points: null
  samples: 2
  scan_interval_s: 1.0
  placement_sd_m: 0.1
  setup_s: 10.0
  height_m: 1.2
tags:
  - {name: cart, count: 1, motion: route, at: null, points: [[2.0, 2.0], [14.0, 8.0]], options: {}, speed_mps: 0.5, pause_s: 2.0, scan_interval_s: 1.0, height_m: 1.2, gain_db: 0.0, rssi_slope: 1.0, throttled: false}
  - {name: probe, count: 1, motion: static, at: [3.0, 3.0], points: [], options: {}, speed_mps: 1.0, pause_s: 2.0, scan_interval_s: 1.0, height_m: 1.2, gain_db: 0.0, rssi_slope: 1.0, throttled: false}
events:
  - {at_s: 3.0, anchor: ap2, door: null, state: down, at: null, tx_power_dbm: null}
  - {at_s: 4.0, anchor: null, door: hall, state: closed, at: null, tx_power_dbm: null}
told:
  plan: true
  anchors: true
localizers:
  - {name: wknn, k: 5}
  - {name: pf, particles: 300, least_step_m: 0.1}
  - {name: gp-pf, particles: 300, least_step_m: 0.1}
  - {name: kelm-pf, particles: 300, least_step_m: 0.1, regularization: 10.0, kernel_width_db: null, landmarks: 1000, unheard_dbm: 1.0, reception_factor: true, min_anchors: 3}
  - {name: fpl, features: rssi-range, kept_share: 0.6, range_weight: 21.0, kriging: true, cell_m: 0.5, window: null, combine: sum}
  - {name: pso-rf-fpl, features: rssi-range, kept_share: 0.6, range_weight: 21.0, kriging: true, cell_m: 0.5, window: null, n_estimators: 200, max_depth: 30, samples_per_node: 12, swarm_size: 20, iterations: 20, folds: 3}
  - {name: hybrid-pf, particles: 600, gain_sd_db: 1.0, without: []}
features: rssi-range
sweep:
  vary: {survey.spacing_m: [3, 4]}
  cases: {}
  seeds: 2
  metric: rmse_m
  target: {}
  split: null
