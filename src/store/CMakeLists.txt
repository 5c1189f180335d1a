amstudy_add_module(store
  SOURCES create.c hdf.c inherit.c log.c store.c table.c
  LINKS amstudy::base hdf5::hdf5 hdf5::hdf5_hl PkgConfig::XXHASH)
