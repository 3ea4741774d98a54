# Error against θ, the share of samples that the Gaussian filter keeps; 1 is no filter (Fig. 6).
extends: corridor
conditions: ideal  # the paper's premise: the surveyor's own radio, on the day of the survey
localizers:  # with the paper's γ
  - {name: fpl, range_weight: 21}
  - {name: pso-rf-fpl, range_weight: 21}

sweep:
  vary:
    localizers.*.kept_share: [0.1, 0.3, 0.6, 0.8, 0.95, 1]
  metric: mean_m
  seeds: 10

study:
  question: Is θ = 0.6 best, and does the filter help at all?
  source: Research on indoor positioning method based on LoRa-improved fingerprint localization algorithm, Figs. 6 and 7
