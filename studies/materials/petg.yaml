# PETG. What is not given here is a wide prior of the generic card.
# "Ultimaker" is generic_petg.xml.fdm_material in github.com/Ultimaker/fdm_materials.
process: fff
base: generic
aliases: [pet-g, pet g, polyethylene terephthalate glycol]

density: {value: 1270, factor: 1.03, source: Ultimaker}
air_temp_c: {value: 37, sd: 10, source: Ultimaker}
bed_temp_c: {value: 85, sd: 10, source: Ultimaker}

reference_temp_c: 240 # Ultimaker's nozzle temperature
viscosity: {value: 1000, factor: 10, source: wide prior}

strength_bulk:
  value: 38
  factor: 2
  source: wide prior; additive.tools/materials/petg gives 44-56 MPa along the roads, 25-38 upright

# The weld, with the WLF constants of toolpath/petg.yaml.
glass_temp_c: {value: 78, sd: 4, source: data sheets}
wlf_reference_c: 240
wlf_c1: {value: 4.21, factor: 1.4, source: wide prior}
wlf_c2: {value: 213.6, factor: 1.3, source: wide prior}
healing_time_s: {value: 2.0e-4, factor: 20, source: wide prior}
assumed_nozzle_temp_c: {value: 240, sd: 12, source: wide prior}
flow_temp_c: 170
