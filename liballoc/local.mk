include_HEADERS = include/ompalloc.h
pkginclude_HEADERS = include/ompalloc/gpu.h include/ompalloc/omp_handles.h
noinst_HEADERS = include/ompalloc/descriptor.h include/ompalloc/trait_check.h
pkgconfig_DATA = liballoc/ompalloc.pc

CORE_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/liballoc $(HWLOC_CFLAGS) $(CUDA_CPPFLAGS)
CORE_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden

# Every layer below abi/. The command and the unit tests link it too, as CORE_LIBS.
CORE_LIBS = libcore.la $(HWLOC_LIBS)
noinst_LTLIBRARIES += libcore.la
libcore_la_CPPFLAGS = $(CORE_CPPFLAGS)
libcore_la_CFLAGS = $(CORE_CFLAGS)
libcore_la_LIBADD =
libcore_la_SOURCES =
include liballoc/allocator/local.mk
include liballoc/observe/local.mk
include liballoc/gpu/local.mk
include liballoc/heap/local.mk
include liballoc/provider/local.mk
include liballoc/machine/local.mk
include liballoc/base/local.mk

# nodelete: blocks, fork handlers and thread destructors outlive a dlclose.
# Sibling calls: an entry point has no frame pointer, so if it stayed on the stack, AddressSanitizer
# would miss the program's call.
# The symbols have no versions, since only then do they stand in for every runtime's.
lib_LTLIBRARIES += libompalloc.la
libompalloc_la_CPPFLAGS = $(CORE_CPPFLAGS)
libompalloc_la_CFLAGS = $(CORE_CFLAGS) -falign-functions=64 -foptimize-sibling-calls
libompalloc_la_LDFLAGS = -version-info 0:0:0 -Wl,-z,nodelete -Wl,-Bsymbolic-functions
libompalloc_la_LIBADD = libcore.la
libompalloc_la_SOURCES = \
	liballoc/abi/counting.c \
	liballoc/abi/fortran.c \
	liballoc/abi/gomp.c \
	liballoc/abi/gpu.c \
	liballoc/abi/kmpc.c \
	liballoc/abi/loader.c \
	liballoc/abi/omp.c \
	liballoc/abi/omp6.c \
	liballoc/abi/openmp.h \
	liballoc/abi/private.c \
	liballoc/abi/private.h \
	liballoc/abi/private_malloc.c \
	liballoc/abi/private_malloc.h \
	liballoc/abi/private_sampler.c \
	liballoc/abi/private_sampler.h \
	liballoc/abi/standalone.c \
	liballoc/machine/hwloc_forward.c

include liballoc/malloc/local.mk
include liballoc/sampler/local.mk
