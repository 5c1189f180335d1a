# PLA in an open printer. What is not given here is a wide prior of the generic card.
# "Bambu Studio" is resources/profiles/BBL/filament/fdm_filament_pla.json in that slicer.
process: fff
base: generic
aliases: [polylactic acid, polylactide, pla+, pla plus]

density: {value: 1240, factor: 1.03, source: Bambu Studio}
air_temp_c: {value: 30, sd: 10, source: wide prior}
bed_temp_c: {value: 45, sd: 15, source: Bambu Studio}

reference_temp_c: 220 # Bambu Studio's nozzle temperature
cutoff_temp_c: 115 # above any bed that PLA is printed on; colder melt hardly flows
viscosity: {value: 1000, factor: 10, source: wide prior}
melt_capacity: {value: 15, factor: 2, source: "wide prior; Bambu Studio limits the flow to 12"}

strength_bulk:
  value: 45
  factor: 2
  source: wide prior; additive.tools/materials/pla gives 50-65 MPa along the roads, 35-45 upright

# The weld, with the WLF constants of toolpath/pla.yaml.
glass_temp_c: {value: 58, sd: 4, source: data sheets}
wlf_reference_c: 200
wlf_c1: {value: 4.65, factor: 1.4, source: wide prior}
wlf_c2: {value: 193.6, factor: 1.3, source: wide prior}
healing_time_s: {value: 3.0e-5, factor: 20, source: wide prior}
assumed_nozzle_temp_c: {value: 210, sd: 12, source: wide prior}
flow_temp_c: 150
fan_damage: {value: 0.03, factor: 2.5, source: wide prior; it is usually printed at full fan}
