EXTRA_DIST += tests/device/archive tests/device/kernels tests/device/models \
	tests/device/cmake tests/device/fortran tests/device/library tests/device/simulated.sh \
	tests/device/packages.txt tests/device/programs tests/device/suite tests/device/suites.sh \
	bench/device examples/device

if HAVE_CMOCKA
UNIT_TESTS += tests/device/unit/all
tests_device_unit_all_CPPFLAGS = -I$(srcdir)/devicertl $(UNIT_CPPFLAGS)
tests_device_unit_all_LDADD = $(UNIT_LIBS)
tests_device_unit_all_SOURCES = $(device_memory_sources) tests/device/unit/cpu.c \
	tests/device/unit/cpu.h tests/device/unit/pools.c tests/device/unit/stack.c
endif

bench-device: gpusim
	$(AM_V_at)GPUSIM_BUILD=. $(srcdir)/bench/device/figures $(BENCH_FLAGS)
.PHONY: bench-device
