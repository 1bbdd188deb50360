ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/include
AM_CFLAGS = -std=c11 -pthread $(WARNING_CFLAGS)

# Each folder's local.mk adds to these.
bin_PROGRAMS =
check_PROGRAMS =
check_LTLIBRARIES =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
EXTRA_PROGRAMS =
CLEANFILES =
EXTRA_DIST = README.md docs scripts

include liballoc/local.mk
include offload/local.mk
include tools/local.mk
include examples/local.mk
include tests/local.mk
include bench/local.mk
