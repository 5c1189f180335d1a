# ASA. Its matrix is the same styrene-acrylonitrile as ABS's, so it takes that card with wider priors.
process: toolpath
base: abs
aliases: [acrylonitrile styrene acrylate, asa+]

density: {value: 1070, factor: 1.05, source: wide prior}
glass_temp_c: {value: 105, sd: 8, source: wide prior}
wlf_c1: {value: 4.65, factor: 1.4, source: wide prior}
wlf_c2: {value: 200.9, factor: 1.3, source: wide prior}
strength_bulk_mpa: {value: 40, factor: 1.4, source: wide prior}
