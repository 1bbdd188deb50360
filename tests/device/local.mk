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

if WITH_DEVICERTL
# For the GPU bundle, which picks programs by the `cuda` or `hsa` in their names.
BUNDLE_GPUS_cuda = sm_80 sm_90
BUNDLE_GPUS_hsa = gfx90a gfx942
DEVICE_PROGRAM_NEEDS = tools/ompalloc$(EXEEXT) $(DEVICE_IN_TREE) $(OFFLOAD_IN_TREE)
DEVICE_PROGRAM_LINK = $(MKDIR_P) $(@D) && $(DEVICE_CC) -O2 $(AM_CPPFLAGS) -I$(srcdir)/tests \
	$(WARNING_CFLAGS) $(filter %.c,$^) -o $@

tests/device/kernels-%: $(wildcard $(srcdir)/tests/device/kernels/*.[ch]) tests/support/case.c \
		$(DEVICE_PROGRAM_NEEDS)
	$(AM_V_CCLD)$(DEVICE_PROGRAM_LINK) -latomic $(shell tools/ompalloc flags $(BUNDLE_GPUS_$*))

bench/device/allocate-hsa: bench/device/allocate.c $(DEVICE_PROGRAM_NEEDS)
	$(AM_V_CCLD)$(DEVICE_PROGRAM_LINK) $(shell tools/ompalloc flags $(BUNDLE_GPUS_hsa))

# A runtime that keeps its malloc to itself leaves the name to CUDA's.
bench/device/public.txt: devicertl/public.txt
	$(AM_V_GEN)$(MKDIR_P) $(@D) && grep -vxE 'malloc|free' $< >$@
bench/device/libompdevice.a: $(NVIDIA_PARTS) bench/device/public.txt
	$(AM_V_GEN)$(DEVICE_MERGE) && mv $@ $@.o && $(DEVICE_AR) rcsD $@ $@.o && rm $@.o
bench/device/allocate-cuda: bench/device/allocate.c bench/device/libompdevice.a \
		$(DEVICE_PROGRAM_NEEDS)
	$(AM_V_CCLD)$(DEVICE_PROGRAM_LINK) -DWITH_CUDA_MALLOC -Xoffload-linker -Lbench/device \
	    $(shell tools/ompalloc flags $(BUNDLE_GPUS_cuda))

if WITH_CUDA
GPU_BUNDLE_TESTS += tests/device/kernels-cuda
GPU_BUNDLE_BENCHMARKS += bench/device/allocate-cuda
endif
if WITH_HSA
GPU_BUNDLE_TESTS += tests/device/kernels-hsa
GPU_BUNDLE_BENCHMARKS += bench/device/allocate-hsa
endif
CLEANFILES += tests/device/kernels-cuda tests/device/kernels-hsa bench/device/allocate-cuda \
	bench/device/allocate-hsa bench/device/libompdevice.a bench/device/public.txt
endif

bench-device: gpusim
	$(AM_V_at)GPUSIM_BUILD=. $(srcdir)/bench/device/figures $(BENCH_FLAGS)
.PHONY: bench-device
