# Built only by `make bench`. The peers are found when it runs, so nothing here links them.
EXTRA_PROGRAMS += bench/host-bench bench/host-worker
CLEANFILES += bench/host-bench bench/host-worker

bench_driver_sources = \
	bench/driver/measure.c bench/driver/measure.h \
	bench/driver/options.c bench/driver/options.h \
	bench/driver/suite.c bench/driver/suite.h \
	bench/driver/table.c bench/driver/table.h

bench_host_bench_SOURCES = $(bench_driver_sources) bench/host/rows.c
bench_host_bench_CPPFLAGS = $(AM_CPPFLAGS) \
	-DBENCH_WORKER='"$(abs_builddir)/bench/host-worker"' \
	-DBENCH_LIBRARY='"$(abs_builddir)/.libs/libompalloc.so"' \
	-DBENCH_MALLOC_LIBRARY='"$(abs_builddir)/.libs/libompalloc-malloc.so"'

bench_host_worker_SOURCES = \
	bench/host/calls.h bench/host/counting.c bench/host/draws.h bench/host/footprint.c \
	bench/host/rounds.c bench/host/setup.c bench/host/timing.c \
	bench/host/worker.c bench/host/worker.h
# The compiler must not pair malloc with free and drop both. Only a position-independent program
# leaves its weak symbols to the loader.
bench_host_worker_CFLAGS = $(AM_CFLAGS) -fPIE -fno-builtin
bench_host_worker_LDFLAGS = -pie

# bench/placement/compare builds this itself.
EXTRA_DIST += bench/placement

EXTRA_PROGRAMS += bench/offload-bench
CLEANFILES += bench/offload-bench bench/offload-worker
EXTRA_DIST += bench/offload/worker.c

bench_offload_bench_SOURCES = $(bench_driver_sources) bench/offload/rows.c
bench_offload_bench_CPPFLAGS = $(AM_CPPFLAGS) \
	-DBENCH_WORKER='"$(abs_builddir)/bench/offload-worker"' \
	-DBENCH_LIBRARY='"$(abs_builddir)/$(OFFLOAD_IN_TREE)"'

# It has no run path, so the soname leads to LLVM's library unless ours is preloaded.
bench/offload-worker: bench/offload/worker.c bench/offload-bench$(EXEEXT) $(OFFLOAD_IN_TREE)
	$(AM_V_CC)$(TEST_CLANG_22) -O2 -g -D_GNU_SOURCE $(WARNING_CFLAGS) $(OFFLOAD_CFLAGS) \
	    $(srcdir)/bench/offload/worker.c -L$(dir $(OFFLOAD_IN_TREE)) -o $@

# Rows and peers differ between the two, so with BENCH_FLAGS `make bench` runs only the first.
.PHONY: bench bench-offload
bench: $(lib_LTLIBRARIES) bench/host-bench bench/host-worker
	$(AM_V_at)bench/host-bench $(BENCH_FLAGS)
	$(AM_V_at)$(if $(BENCH_FLAGS),,echo && $(MAKE) $(AM_MAKEFLAGS) bench-offload)

if CAN_OFFLOAD
bench-offload: bench/offload-worker
	$(AM_V_at)bench/offload-bench $(BENCH_FLAGS)
else
bench-offload:
	@echo "# The offload benchmark is left out: configure found no clang-22 that can offload"
endif
