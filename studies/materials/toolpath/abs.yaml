# ABS. The values of Seppala et al. (2017) and Costa et al. (2015) are quoted second-hand.
process: toolpath
base: generic
aliases: [acrylonitrile butadiene styrene, abs+, abs plus]

conductivity: {value: 0.18, factor: 1.15, source: Costa et al. 2015}
density: {value: 1050, factor: 1.05, source: Costa et al. 2015}
heat_capacity: {value: 2020, factor: 1.15, source: Costa et al. 2015}

glass_temp_c: {value: 108, sd: 4, source: Seppala et al. 2017}
wlf_reference_c: 230
wlf_c1: {value: 4.65, factor: 1.15, source: Seppala et al. 2017}
wlf_c2: {value: 200.9, factor: 1.15, source: Seppala et al. 2017}

strength_bulk_mpa: {value: 35, factor: 1.4, source: wide prior}
