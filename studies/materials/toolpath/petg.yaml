# PETG. The data-sheet values are quoted second-hand. No WLF constants were found, so these are the
# universal ones, shifted from the glass temperature to the reference.
process: toolpath
base: generic
aliases: [pet-g, pet g, pet, polyethylene terephthalate glycol]

conductivity: {value: 0.2, factor: 1.2, source: data sheets}
density: {value: 1260, factor: 1.03, source: data sheets}
heat_capacity: {value: 1200, factor: 1.4, source: data sheets}

glass_temp_c: {value: 78, sd: 4, source: data sheets}
wlf_reference_c: 240
wlf_c1: {value: 4.21, factor: 1.4, source: wide prior}
wlf_c2: {value: 213.6, factor: 1.3, source: wide prior}

strength_bulk_mpa: {value: 48, factor: 1.4, source: wide prior}
