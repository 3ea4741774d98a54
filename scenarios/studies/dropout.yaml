# KELM-PF with and without its reception factor, as more readings are lost.
#
# The Wi-Fi paper proposes the factor (section 3.2) but gives no figure for it.
extends: lab
conditions: ideal  # the paper's premise: the surveyor's own radio, on the day of the survey
duration_s: 60
tags:
  - {name: point, motion: static, count: 24, scan_interval_s: 2}
localizers:
  - kelm-pf
  - {name: kelm-pf, reception_factor: false, label: kelm-no-factor}
  - gp-pf

sweep:
  vary:
    radio.dropout.probability: [0, 0.2, 0.4, 0.6, 0.8]
  seeds: 10

study:
  question: Does the reception factor help when readings are lost?
  source: Indoor Positioning Algorithm Based on Reconstructed Observation Model and Particle Filter, section 3.2
