# PF, GP-PF and KELM-PF with reference nodes 0.5, 1 and 2 m apart (the Wi-Fi paper's Table 1).
#
# Its 80 m² room with four APs. Its test points stand still; walkers are shown beside them.
# The paper's figures are set against a grid under ideal conditions, which is its premise. The
# field's conditions, and a walk along lanes of the same spacing, show what a real site gives.
duration_s: 60
floor:
  outline: [[0, 0], [10, 0], [10, 8], [0, 8]]
anchors:
  - {name: ap1, at: [0.5, 0.5]}
  - {name: ap2, at: [9.5, 0.5]}
  - {name: ap3, at: [9.5, 7.5]}
  - {name: ap4, at: [0.5, 7.5]}
survey: {samples: 60, scan_interval_s: 2}
tags:
  - {name: still, motion: static, count: 24, scan_interval_s: 2}
  - {name: walking, motion: wander, count: 6}
localizers: [pf, gp-pf, kelm-pf]

sweep:
  vary:
    survey.spacing_m: [0.5, 1, 2]
    survey.method: [grid, walk]
    conditions: [ideal, field]
  split: tag
  seeds: 10

study:
  question: How do the survey's density and method decide the three filters' error?
  source: Indoor Positioning Algorithm Based on Reconstructed Observation Model and Particle Filter, Tables 1 and 2
  published:
    - {localizer: pf, where: {<<: &paper {conditions: ideal, survey.method: grid}, survey.spacing_m: 0.5, tag: still}, value: 0.74}
    - {localizer: pf, where: {<<: *paper, survey.spacing_m: 1, tag: still}, value: 1.36}
    - {localizer: pf, where: {<<: *paper, survey.spacing_m: 2, tag: still}, value: 2.25}
    - {localizer: gp-pf, where: {<<: *paper, survey.spacing_m: 0.5, tag: still}, value: 0.65}
    - {localizer: gp-pf, where: {<<: *paper, survey.spacing_m: 1, tag: still}, value: 1.12}
    - {localizer: gp-pf, where: {<<: *paper, survey.spacing_m: 2, tag: still}, value: 2.08}
    - {localizer: kelm-pf, where: {<<: *paper, survey.spacing_m: 0.5, tag: still}, value: 0.52}
    - {localizer: kelm-pf, where: {<<: *paper, survey.spacing_m: 1, tag: still}, value: 1.06}
    - {localizer: kelm-pf, where: {<<: *paper, survey.spacing_m: 2, tag: still}, value: 1.87}
    # Times are from a Core i5-2520M laptop under MATLAB, for a number of scans that is not given.
    - {localizer: gp-pf, where: {<<: *paper, survey.spacing_m: 1}, metric: fit_s, value: 0.482}
    - {localizer: gp-pf, where: {<<: *paper, survey.spacing_m: 2}, metric: fit_s, value: 0.576}
    - {localizer: kelm-pf, where: {<<: *paper, survey.spacing_m: 1}, metric: fit_s, value: 0.389}
    - {localizer: kelm-pf, where: {<<: *paper, survey.spacing_m: 2}, metric: fit_s, value: 0.365}
    - {localizer: pf, where: {<<: *paper, survey.spacing_m: 1}, metric: track_s, value: 0.096}
    - {localizer: pf, where: {<<: *paper, survey.spacing_m: 2}, metric: track_s, value: 0.083}
    - {localizer: gp-pf, where: {<<: *paper, survey.spacing_m: 1}, metric: track_s, value: 0.531}
    - {localizer: gp-pf, where: {<<: *paper, survey.spacing_m: 2}, metric: track_s, value: 0.396}
    - {localizer: kelm-pf, where: {<<: *paper, survey.spacing_m: 1}, metric: track_s, value: 0.189}
    - {localizer: kelm-pf, where: {<<: *paper, survey.spacing_m: 2}, metric: track_s, value: 0.136}
