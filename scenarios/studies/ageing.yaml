# Each localizer's error as the shadowing drifts away from what the survey met.
extends: lab
conditions: ideal  # so that this drift is the only change since the survey
localizers: [pf, gp-pf, kelm-pf, fpl, pso-rf-fpl, wknn, trilateration, hybrid-pf, hybrid-smoother]

sweep:
  vary:
    radio.shadowing.drift_db: [0, 1, 2, 4, 6]
  seeds: 10

study:
  question: Which localizer ages best?
