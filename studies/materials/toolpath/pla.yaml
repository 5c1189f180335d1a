# PLA. The data-sheet values are quoted second-hand. No WLF constants were found, so these are the
# universal ones, shifted from the glass temperature to the reference.
process: toolpath
base: generic
aliases: [polylactic acid, polylactide, pla+, pla plus]

conductivity: {value: 0.19, factor: 1.2, source: data sheets}
density: {value: 1250, factor: 1.03, source: data sheets}
heat_capacity: {value: 1900, factor: 1.2, source: between 1210 when glassy and 2100 when molten}

glass_temp_c: {value: 58, sd: 4, source: data sheets}
wlf_reference_c: 200
wlf_c1: {value: 4.65, factor: 1.4, source: wide prior}
wlf_c2: {value: 193.6, factor: 1.3, source: wide prior}

strength_bulk_mpa: {value: 55, factor: 1.4, source: wide prior}
