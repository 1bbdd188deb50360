# The cmocka tests of the internals, one program per layer. This file is read only where configure
# found cmocka. Every program in UNIT_TESTS is built and run by `make check`.
UNIT_CPPFLAGS = $(CORE_CPPFLAGS) -I$(srcdir)/tests $(CMOCKA_CFLAGS) \
	$(if $(findstring -fsanitize,$(CFLAGS)),-DSANITIZED)
UNIT_LIBS = tests/unit/libunit.la $(CORE_LIBS) $(CMOCKA_LIBS)

check_LTLIBRARIES += tests/unit/libunit.la
tests_unit_libunit_la_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unit_libunit_la_SOURCES = tests/unit/unit.c tests/unit/unit.h tests/support/blocks.c \
	tests/support/process.c

UNIT_TESTS += tests/unit/base/all
tests_unit_base_all_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unit_base_all_LDADD = $(UNIT_LIBS)
tests_unit_base_all_SOURCES = tests/unit/base/cgroup.c tests/unit/base/nodes.c tests/unit/base/text.c

UNIT_TESTS += tests/unit/heap/all
tests_unit_heap_all_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unit_heap_all_LDADD = $(UNIT_LIBS)
tests_unit_heap_all_SOURCES = tests/unit/heap/budget.c tests/unit/heap/free_set.c \
	tests/unit/heap/sequences.c tests/unit/heap/slab.c tests/unit/heap/unreachable.c \
	tests/unit/heap/unreachable.h

UNIT_TESTS += tests/unit/allocator/all
tests_unit_allocator_all_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unit_allocator_all_LDADD = $(UNIT_LIBS)
tests_unit_allocator_all_SOURCES = tests/unit/allocator/handles.c tests/unit/allocator/machine.c \
	tests/unit/allocator/machine.h tests/unit/allocator/notation.c tests/unit/allocator/tiers.c

UNIT_TESTS += tests/unit/provider/all
tests_unit_provider_all_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unit_provider_all_LDADD = $(UNIT_LIBS)
tests_unit_provider_all_SOURCES = tests/unit/provider/contract.c tests/unit/provider/subjects.c \
	tests/unit/provider/subjects.h
if WITH_JEMALLOC
tests_unit_provider_all_CPPFLAGS += -DWITH_JEMALLOC
tests_unit_provider_all_LDADD += -ljemalloc
tests_unit_provider_all_SOURCES += liballoc/provider/jemalloc.c
endif

UNIT_TESTS += tests/unit/offload/all
tests_unit_offload_all_CPPFLAGS = $(UNIT_CPPFLAGS) -I$(srcdir)
tests_unit_offload_all_LDADD = $(UNIT_LIBS)
tests_unit_offload_all_SOURCES = tests/unit/offload/format.c tests/unit/offload/grid.c \
	tests/unit/offload/target.c offload/device/gpu/format.c offload/device/gpu/grid.c \
	offload/base/settings.c offload/device/hsa/target.c
