libcore_la_SOURCES += \
	liballoc/machine/cgroup.c \
	liballoc/machine/cgroup.h \
	liballoc/machine/discovery.c \
	liballoc/machine/discovery.h \
	liballoc/machine/hwloc_calls.h \
	liballoc/machine/hwloc_loader.c \
	liballoc/machine/hwloc_loader.h \
	liballoc/machine/loaded.c \
	liballoc/machine/loaded.h \
	liballoc/machine/neighbourhood.c \
	liballoc/machine/neighbourhood.h \
	liballoc/machine/nodes.c \
	liballoc/machine/nodes.h \
	liballoc/machine/numa.c \
	liballoc/machine/numa.h \
	liballoc/machine/object.c \
	liballoc/machine/object.h \
	liballoc/machine/openmp.c \
	liballoc/machine/openmp.h \
	liballoc/machine/supplant.c \
	liballoc/machine/supplant.h \
	liballoc/machine/system.c \
	liballoc/machine/system.h \
	liballoc/machine/topology.c \
	liballoc/machine/topology.h
