EXTRA_DIST += $(addprefix tests/gpu/,absent anywhere both bundle cuda hip openmp rig stand_in \
	hip_stand_in.c packages.txt suite suites.sh)

# The cases that need no stand-in, for the bundle. The suite builds its own from an installation.
GPU_RIGS =
if WITH_CUDA
GPU_RIGS += cuda
GPU_BUNDLE_TESTS += tests/gpu/memory-cuda
endif
if WITH_HSA
GPU_RIGS += hsa
endif
GPU_BUNDLE_TESTS += tests/gpu/memory
CLEANFILES += tests/gpu/memory tests/gpu/memory-cuda

GPU_RIG_FILES = libompalloc.la $(wildcard $(addprefix $(srcdir)/tests/,support/*.[ch] gpu/rig/*.h \
	$(patsubst %,gpu/rig/%.c,rig $(GPU_RIGS))))
GPU_RIG_LINK = $(MKDIR_P) $(@D) && $(CC) $(AM_CPPFLAGS) $(CUDA_CPPFLAGS) -I$(srcdir)/tests \
	$(AM_CFLAGS) -std=gnu11 $(CFLAGS) $(filter %.c,$^) -o $@ -L.libs -lompalloc $(LIBS)

tests/gpu/memory: $(wildcard $(srcdir)/tests/gpu/anywhere/*.c) $(GPU_RIG_FILES)
	$(AM_V_CCLD)$(GPU_RIG_LINK)

tests/gpu/memory-cuda: $(wildcard $(srcdir)/tests/gpu/cuda/*.c) $(GPU_RIG_FILES)
	$(AM_V_CCLD)$(GPU_RIG_LINK)

# Fragments that are read later add to the two lists too, so they are looked at only here.
gpu-bundle: all
	@$(MAKE) $(AM_MAKEFLAGS) $(GPU_BUNDLE_TESTS) $(GPU_BUNDLE_BENCHMARKS)
	$(AM_V_GEN)$(srcdir)/tests/gpu/bundle/pack . $(PACKAGE)-gpu-bundle \
	    '$(GPU_BUNDLE_TESTS)' '$(GPU_BUNDLE_BENCHMARKS)'

clean-local: clean-gpu-bundle
clean-gpu-bundle:
	rm -rf $(PACKAGE)-gpu-bundle
.PHONY: gpu-bundle clean-gpu-bundle
