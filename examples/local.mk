check_PROGRAMS += examples/pools examples/standalone examples/stencil examples/tiers

examples_pools_SOURCES = examples/pools.c
examples_pools_CFLAGS = $(AM_CFLAGS) -fopenmp
examples_pools_LDADD = libompalloc.la

examples_standalone_SOURCES = examples/standalone.c
examples_standalone_LDADD = libompalloc.la

examples_stencil_SOURCES = examples/stencil.c
examples_stencil_CFLAGS = $(AM_CFLAGS) -fopenmp
examples_stencil_LDADD = libompalloc.la

examples_tiers_SOURCES = examples/tiers.c
examples_tiers_CFLAGS = $(AM_CFLAGS) -fopenmp
examples_tiers_LDADD = libompalloc.la

# These need other compilers, and the suites in tests/offload/ and tests/adoption/ build them.
EXTRA_DIST += examples/CMakeLists.txt examples/arrays.f90 examples/containers.cpp examples/mpi \
	examples/gpu examples/offload
