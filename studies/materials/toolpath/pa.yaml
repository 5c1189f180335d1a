# Polyamide: wide priors throughout. Crystallisation ends its welding far above its glass transition,
# so glass_temp_c stands for that, and differs widely between grades. The WLF constants are the
# universal ones, shifted from a glass transition at 50 C.
process: toolpath
base: generic
aliases: [polyamide, nylon, pa6, pa11, pa12, pa66, copa, paht]

conductivity: {value: 0.25, factor: 1.3, source: wide prior}
density: {value: 1100, factor: 1.08, source: wide prior}
heat_capacity: {value: 2400, factor: 1.3, source: wide prior}

glass_temp_c: {value: 140, sd: 30, source: wide prior}
wlf_reference_c: 260
wlf_c1: {value: 3.44, factor: 1.6, source: wide prior}
wlf_c2: {value: 261.6, factor: 1.3, source: wide prior}

strength_bulk_mpa: {value: 50, factor: 1.6, source: wide prior}
