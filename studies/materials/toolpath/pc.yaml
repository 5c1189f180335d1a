# Polycarbonate. The values of Bartolai et al. (2018) and of McIlroy and Olmsted are quoted
# second-hand.
process: toolpath
base: generic
aliases: [polycarbonate]

conductivity: {value: 0.2, factor: 1.15, source: Bartolai et al. 2018; McIlroy and Olmsted}
density: {value: 1200, factor: 1.03, source: wide prior}
heat_capacity: {value: 1260, factor: 1.4, source: Bartolai et al. 2018; McIlroy and Olmsted}

glass_temp_c: {value: 140, sd: 8, source: Bartolai et al. 2018; McIlroy and Olmsted}
wlf_reference_c: 200
wlf_c1: {value: 4.29, factor: 1.15, source: Bartolai et al. 2018; McIlroy and Olmsted}
wlf_c2: {value: 87.7, factor: 1.15, source: Bartolai et al. 2018; McIlroy and Olmsted}

strength_bulk_mpa: {value: 60, factor: 1.4, source: wide prior}
healing_time_s: {value: 0.1, factor: 10, source: Bartolai et al. 2018; McIlroy and Olmsted}
