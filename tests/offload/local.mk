# The offload tests and the copy benchmark, for the GPU bundle. Each program has an image for each
# of its vendor's GPUs below, and make's command line may name others.
OFFLOAD_GPUS_cuda = sm_80 sm_90
OFFLOAD_GPUS_hsa = gfx90a gfx942
OFFLOAD_DRIVER_cuda = libcuda.so.1
OFFLOAD_DRIVER_hsa = libhsa-runtime64.so.1

if WITH_DEVICERTL
if OFFLOAD_TO_CUDA
GPU_BUNDLE_TESTS += tests/offload/regions-cuda
GPU_BUNDLE_BENCHMARKS += bench/offload-copies-cuda
endif
if OFFLOAD_TO_HSA
GPU_BUNDLE_TESTS += tests/offload/regions-hsa
GPU_BUNDLE_BENCHMARKS += bench/offload-copies-hsa
endif
endif
CLEANFILES += tests/offload/regions-* bench/offload-copies-*
EXTRA_DIST += bench/offload/copies

OFFLOAD_GPU_NEEDS = tools/ompalloc$(EXEEXT) $(OFFLOAD_IN_TREE) $(DEVICE_IN_TREE)
OFFLOAD_GPU_LINK = $(MKDIR_P) $(@D) && flags=$$(tools/ompalloc flags $(OFFLOAD_GPUS_$*)) && \
	eval '$(DEVICE_CC) -O2 -g $(AM_CPPFLAGS) $(CUDA_CPPFLAGS) -I$(srcdir)/tests -DON_GPU' \
	'$(WARNING_CFLAGS) $(filter %.c,$^) -o $@' "$$flags"

# The cases on libraries need a plugin beside the program, for which the bundle has no place.
OFFLOAD_GPU_CASES = $(filter-out %/host_devices.c %/libraries.c, \
	$(wildcard $(addprefix $(srcdir)/tests/,offload/*.[ch] offload/gpu/*.[ch] support/*.[ch])))

tests/offload/regions-%: $(OFFLOAD_GPU_CASES) $(OFFLOAD_GPU_NEEDS)
	$(AM_V_CCLD)$(OFFLOAD_GPU_LINK)

# The stand-in has the real driver's soname.
bench/offload-copies-%: $(addprefix $(srcdir)/bench/offload/copies/,%.c main.c driver.h) \
		$(OFFLOAD_GPU_NEEDS) stand-ins
	$(AM_V_CCLD)$(OFFLOAD_GPU_LINK) tests/stand_in/$*/$(OFFLOAD_DRIVER_$*)
