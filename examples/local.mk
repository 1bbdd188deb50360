check_PROGRAMS += examples/stencil
examples_stencil_SOURCES = examples/stencil.c
examples_stencil_CFLAGS = $(AM_CFLAGS) -fopenmp
examples_stencil_LDADD = libompalloc.la

# The offload suite builds these, with clang.
EXTRA_DIST += examples/offload
