# Error against γ, the weight of a range against a distance from RSSI (the LoRa paper's Fig. 5).
extends: rectangle
conditions: ideal  # the paper's premise: the surveyor's own radio, on the day of the survey
localizers:
  - trilateration
  - {name: fpl, kriging: false}
  - {name: pso-rf-fpl, kriging: false}

sweep:
  vary:
    localizers.*.range_weight: [1, 3, 7, 15, 21, 29]
  metric: mean_m
  seeds: 10

study:
  question: Does error fall clearly as γ goes from 1 to 15, and slightly up to 29?
  source: Research on indoor positioning method based on LoRa-improved fingerprint localization algorithm, Fig. 5
