include_HEADERS = include/ompalloc.h
pkginclude_HEADERS = include/ompalloc/gpu.h include/ompalloc/omp_handles.h
noinst_HEADERS = include/ompalloc/descriptor.h
pkgconfig_DATA = liballoc/ompalloc.pc

# Other fragments add what `make gpu-bundle` packs.
GPU_BUNDLE_TESTS =
GPU_BUNDLE_BENCHMARKS =

CORE_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/liballoc $(HWLOC_CFLAGS) $(CUDA_CPPFLAGS)
CORE_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden

# Every layer below abi/. The command and the unit tests link it too.
noinst_LTLIBRARIES += libcore.la
libcore_la_CPPFLAGS = $(CORE_CPPFLAGS)
libcore_la_CFLAGS = $(CORE_CFLAGS)
libcore_la_LIBADD = $(HWLOC_LIBS)
libcore_la_SOURCES = \
	liballoc/allocator/allocate.c \
	liballoc/allocator/allocate.h \
	liballoc/allocator/chain.h \
	liballoc/allocator/counters.h \
	liballoc/allocator/devices.c \
	liballoc/allocator/devices.h \
	liballoc/allocator/general.h \
	liballoc/allocator/handles.c \
	liballoc/allocator/handles.h \
	liballoc/allocator/inspect.c \
	liballoc/allocator/inspect.h \
	liballoc/allocator/lifecycle.h \
	liballoc/allocator/notation.c \
	liballoc/allocator/notation.h \
	liballoc/allocator/ordered.c \
	liballoc/allocator/ordered.h \
	liballoc/allocator/overrides.c \
	liballoc/allocator/overrides.h \
	liballoc/allocator/plan.c \
	liballoc/allocator/plan.h \
	liballoc/allocator/predefined.c \
	liballoc/allocator/predefined.h \
	liballoc/allocator/process.c \
	liballoc/allocator/process.h \
	liballoc/allocator/resources.c \
	liballoc/allocator/resources.h \
	liballoc/allocator/route.c \
	liballoc/allocator/route.h \
	liballoc/allocator/settings.c \
	liballoc/allocator/settings.h \
	liballoc/allocator/spaces.c \
	liballoc/allocator/spaces.h \
	liballoc/allocator/task.c \
	liballoc/allocator/task.h \
	liballoc/allocator/tiers.c \
	liballoc/allocator/tiers.h \
	liballoc/allocator/traits.c \
	liballoc/allocator/traits.h \
	liballoc/allocator/watched.h \
	liballoc/base/bits.h \
	liballoc/base/list.h \
	liballoc/base/lock.c \
	liballoc/base/lock.h \
	liballoc/base/message.c \
	liballoc/base/message.h \
	liballoc/base/status.c \
	liballoc/base/text.c \
	liballoc/base/text.h \
	liballoc/heap/arena.c \
	liballoc/heap/arena.h \
	liballoc/heap/block.c \
	liballoc/heap/block.h \
	liballoc/heap/budget.c \
	liballoc/heap/budget.h \
	liballoc/heap/cache.c \
	liballoc/heap/cache.h \
	liballoc/heap/contents.c \
	liballoc/heap/contents.h \
	liballoc/heap/extent.h \
	liballoc/heap/fast.h \
	liballoc/heap/free_set.c \
	liballoc/heap/free_set.h \
	liballoc/heap/heap.c \
	liballoc/heap/heap.h \
	liballoc/heap/lane.c \
	liballoc/heap/lane.h \
	liballoc/heap/lot.c \
	liballoc/heap/lot.h \
	liballoc/heap/metadata.c \
	liballoc/heap/metadata.h \
	liballoc/heap/page_map.c \
	liballoc/heap/page_map.h \
	liballoc/heap/parking.c \
	liballoc/heap/parking.h \
	liballoc/heap/pinning.c \
	liballoc/heap/pinning.h \
	liballoc/heap/pressure.c \
	liballoc/heap/pressure.h \
	liballoc/heap/region.c \
	liballoc/heap/region.h \
	liballoc/heap/size_class.c \
	liballoc/heap/size_class.h \
	liballoc/heap/slab.c \
	liballoc/heap/slab.h \
	liballoc/heap/source.c \
	liballoc/heap/source.h \
	liballoc/heap/store.c \
	liballoc/heap/store.h \
	liballoc/machine/calls.h \
	liballoc/machine/cgroup.c \
	liballoc/machine/cgroup.h \
	liballoc/machine/cuda_driver.h \
	liballoc/machine/discovery.c \
	liballoc/machine/discovery.h \
	liballoc/machine/driver.h \
	liballoc/machine/gpu.c \
	liballoc/machine/gpu.h \
	liballoc/machine/hip_calls.h \
	liballoc/machine/hsa_driver.h \
	liballoc/machine/loaded.c \
	liballoc/machine/loaded.h \
	liballoc/machine/neighbourhood.c \
	liballoc/machine/neighbourhood.h \
	liballoc/machine/nodes.c \
	liballoc/machine/nodes.h \
	liballoc/machine/numa.c \
	liballoc/machine/numa.h \
	liballoc/machine/openmp.c \
	liballoc/machine/openmp.h \
	liballoc/machine/registration.c \
	liballoc/machine/registration.h \
	liballoc/machine/stream.h \
	liballoc/machine/system.c \
	liballoc/machine/system.h \
	liballoc/machine/topology.c \
	liballoc/machine/topology.h \
	liballoc/provider/buffer.c \
	liballoc/provider/file.c \
	liballoc/provider/gpu.c \
	liballoc/provider/gpu.h \
	liballoc/provider/host.h \
	liballoc/provider/huge_pages.c \
	liballoc/provider/jemalloc.h \
	liballoc/provider/memkind.h \
	liballoc/provider/pages.c \
	liballoc/provider/provider.h \
	liballoc/provider/treatment.c \
	liballoc/provider/treatment.h \
	liballoc/provider/whole.c \
	liballoc/provider/whole.h
if WITH_MEMKIND
libcore_la_SOURCES += liballoc/provider/memkind.c
else
libcore_la_SOURCES += liballoc/provider/memkind_absent.c
endif
if WITH_CUDA
libcore_la_SOURCES += liballoc/machine/cuda_driver.c liballoc/machine/cuda_stream.c
else
libcore_la_SOURCES += liballoc/machine/cuda_absent.c
endif
if WITH_HSA
libcore_la_SOURCES += liballoc/machine/hip_stream.c liballoc/machine/hsa_driver.c \
	liballoc/machine/hsa_memory.c
else
libcore_la_SOURCES += liballoc/machine/hsa_absent.c
endif

# nodelete: blocks, fork handlers and thread destructors outlive a dlclose.
# The symbols have no versions, since only then do they stand in for every runtime's.
lib_LTLIBRARIES += libompalloc.la
libompalloc_la_CPPFLAGS = $(CORE_CPPFLAGS)
libompalloc_la_CFLAGS = $(CORE_CFLAGS) -falign-functions=64
libompalloc_la_LDFLAGS = -version-info 0:0:0 -Wl,-z,nodelete -Wl,-Bsymbolic-functions
libompalloc_la_LIBADD = libcore.la
libompalloc_la_SOURCES = \
	liballoc/abi/counting.c \
	liballoc/abi/fortran.c \
	liballoc/abi/gomp.c \
	liballoc/abi/gpu.c \
	liballoc/abi/kmpc.c \
	liballoc/abi/omp.c \
	liballoc/abi/omp6.c \
	liballoc/abi/openmp.h \
	liballoc/abi/private.c \
	liballoc/abi/private.h \
	liballoc/abi/standalone.c

# -fno-builtin: the compiler must not turn one of the malloc family into a call of another.
if WITH_JEMALLOC
lib_LTLIBRARIES += libompalloc-jemalloc.la
libompalloc_jemalloc_la_CPPFLAGS = $(CORE_CPPFLAGS)
libompalloc_jemalloc_la_CFLAGS = $(CORE_CFLAGS) -fno-builtin
libompalloc_jemalloc_la_LDFLAGS = -version-info 0:0:0 -Wl,-z,nodelete -Wl,-z,initfirst
libompalloc_jemalloc_la_LIBADD = libompalloc.la -ljemalloc
libompalloc_jemalloc_la_SOURCES = \
	liballoc/abi/malloc.c \
	liballoc/abi/malloc.h \
	liballoc/abi/new.c \
	liballoc/provider/jemalloc.c
endif
