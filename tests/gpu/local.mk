EXTRA_DIST += $(addprefix tests/gpu/,absent anywhere both bundle cuda hardware hip openmp rig \
	stand_in hip_stand_in.c packages.txt suite suites.sh) bench/kernels bench/offload/copies

# The GPUs that the bundle has code for. Make's command line may name others, or fewer.
BUNDLE_GPUS = sm_80 sm_90 gfx90a gfx942
BUNDLE_GPUS_cuda = $(filter sm_%,$(BUNDLE_GPUS))
BUNDLE_GPUS_hsa = $(filter gfx%,$(BUNDLE_GPUS))
BUNDLE = $(PACKAGE)-gpu-bundle
BUNDLE_TOOLS = CC='$(CC)' CPPFLAGS='$(CUDA_CPPFLAGS)' $(srcdir)/tests/gpu/bundle
BUNDLE_DRIVERS =
BUNDLE_NEEDS = all stand-ins

if WITH_DEVICERTL
if OFFLOAD_TO_CUDA
BUNDLE_DRIVERS += cuda
BUNDLE_NEEDS += bench/gpu-memory-bench$(EXEEXT) bench/device/libompdevice.a
endif
if OFFLOAD_TO_HSA
BUNDLE_DRIVERS += hsa
endif

# A runtime that keeps its malloc to itself leaves the name to CUDA's, for the benchmark.
bench/device/public.txt: devicertl/public.txt
	$(AM_V_GEN)$(MKDIR_P) $(@D) && grep -vxE 'malloc|free' $< >$@
bench/device/libompdevice.a: $(NVIDIA_PARTS) bench/device/public.txt
	$(AM_V_GEN)$(DEVICE_MERGE) && mv $@ $@.o && $(DEVICE_AR) rcsD $@ $@.o && rm $@.o
CLEANFILES += bench/device/libompdevice.a bench/device/public.txt
endif

BUNDLE_CHOSEN = $(strip $(foreach driver,$(BUNDLE_DRIVERS),$(if $(BUNDLE_GPUS_$(driver)),$(driver))))

gpu-bundle: $(addprefix bundle-for-,$(BUNDLE_CHOSEN))
	@test -n '$(BUNDLE_CHOSEN)' || { echo "gpu-bundle: it needs clang 22, and the driver's" \
	    "header for one of BUNDLE_GPUS, such as sm_90 or gfx942" >&2; exit 1; }
	$(AM_V_at)$(BUNDLE_TOOLS)/pack . $(BUNDLE)
bundle-for-%: $(BUNDLE_NEEDS) clean-gpu-bundle
	$(AM_V_at)$(BUNDLE_TOOLS)/build . $(BUNDLE)/$* $* $(BUNDLE_GPUS_$*)

# The whole bundle on the stand-ins, which takes too long for `make check`.
REHEARSED_GPU_cuda = sm_90
REHEARSED_GPU_hsa = gfx90a
rehearse-gpu-bundle: $(addprefix rehearse-on-,$(BUNDLE_CHOSEN))
rehearse-on-%: $(BUNDLE_NEEDS) gpusim
	$(AM_V_at)$(BUNDLE_TOOLS)/rehearse . $* $(REHEARSED_GPU_$*)

clean-local: clean-gpu-bundle
clean-gpu-bundle:
	rm -rf $(BUNDLE)
.PHONY: gpu-bundle rehearse-gpu-bundle clean-gpu-bundle
