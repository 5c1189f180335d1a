# The compiler, CMake and every library, without root:
#
#     micromamba create -f environment.yml && micromamba activate amstudy
name: amstudy
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gcc >=16
  - cmake >=4.4
  - make
  - pkg-config
  - openmpi >=5
  - petsc >=3.26 real*
  - hdf5 >=2.2 mpi_openmpi*
  - openblas
  - liblapacke
  - gsl
  - yaml
  - libutf8proc
  - libzip
  - muparser
  - muparser
  - libzip
  - zlib
  - xxhash
  # The report and the Python package
  - python >=3.11
  - h5py
  - jinja2
  - matplotlib-base
  - numpy
  - pandas
  - pip
  - scikit-build-core >=1.1
  # The tests
  - cmocka
  - mpi4py
  - pyyaml
  - scipy
variables:
  # Open MPI loads UCX, whose default memory hooks add 0.14 s to the start of every command.
  UCX_MEM_MMAP_HOOK_MODE: reloc
