# libompdevice.a, once for each vendor. Automake knows only the host's compiler, so the rules are
# spelled out.
device_sources = \
	devicertl/abi/copyprivate.c \
	devicertl/abi/invoke.c \
	devicertl/abi/kernel.c \
	devicertl/abi/locks.c \
	devicertl/abi/loop_bodies.c \
	devicertl/abi/loops.c \
	devicertl/abi/memory.c \
	devicertl/abi/ompx.c \
	devicertl/abi/parallel.c \
	devicertl/abi/queries.c \
	devicertl/abi/reductions.c \
	devicertl/abi/tasks.c \
	devicertl/allocator/allocate.c \
	devicertl/allocator/budget.c \
	devicertl/allocator/handles.c \
	devicertl/arch/atomic.c \
	devicertl/arch/common.c \
	devicertl/base/clock.c \
	devicertl/base/message.c \
	devicertl/base/record.c \
	devicertl/fortran/allocate.c \
	devicertl/fortran/arrays.c \
	devicertl/fortran/assign.c \
	devicertl/fortran/derived.c \
	devicertl/fortran/descriptor.c \
	devicertl/fortran/intrinsics.c \
	devicertl/fortran/output.c \
	devicertl/libc/complex.c \
	devicertl/libc/cxx.c \
	devicertl/libc/stdlib.c \
	devicertl/libc/string.c \
	devicertl/sync/lock.c \
	devicertl/team/accounts.c \
	devicertl/team/frames.c \
	devicertl/team/place.c \
	devicertl/team/team.c \
	devicertl/team/threads.c \
	devicertl/work/dispatch.c \
	devicertl/work/loops.c \
	devicertl/work/task_reductions.c \
	$(device_memory_sources)
# The unit tests build these for the CPU too.
device_memory_sources = \
	devicertl/base/services.c \
	devicertl/base/warp.c \
	devicertl/memory/bitmap.c \
	devicertl/memory/pages.c \
	devicertl/memory/pieces.c \
	devicertl/memory/pool.c \
	devicertl/memory/runs.c \
	devicertl/memory/slabs.c \
	devicertl/memory/stack.c \
	devicertl/memory/team_pool.c
nvidia_sources = $(device_sources) devicertl/arch/nvptx.c
amd_sources = $(device_sources) devicertl/arch/amdgpu.c devicertl/libc/printf.c

EXTRA_DIST += devicertl/abi devicertl/allocator devicertl/arch devicertl/base devicertl/fortran \
	devicertl/libc devicertl/memory devicertl/sync devicertl/team devicertl/work \
	devicertl/explain-undefined devicertl/interface.h devicertl/public.txt

NVIDIA_TRIPLE = nvptx64-nvidia-cuda
AMD_TRIPLE = amdgcn-amd-amdhsa
DEVICE_TRIPLES = $(NVIDIA_TRIPLE) $(AMD_TRIPLE)

# For flang's regions on host devices. It is linked into their images, and is the host's code. flang
# can link neither a sanitizer's runtime nor gcov's, nor gcc's IR, so the user's CFLAGS are left out.
hostdevicedir = $(pkglibdir)/host
hostdevice_DATA = offload/flang/libompdevice.a
offload/flang/libompdevice.a: offload/flang/region.c devicertl/interface.h
	$(AM_V_CC)$(MKDIR_P) $(@D) && $(CC) -std=gnu11 -D_GNU_SOURCE -O2 -g $(WARNING_CFLAGS) -fPIC \
	    -fvisibility=hidden -I$(srcdir) -I$(srcdir)/include -c $< -o $(@D)/region.o && \
	    rm -f $@ && $(AR) crs $@ $(@D)/region.o
EXTRA_DIST += offload/flang/region.c
.libs/ompalloc/host/libompdevice.a: offload/flang/libompdevice.a
	$(AM_V_GEN)$(MKDIR_P) $(@D) && cp $< $@
noinst_DATA = .libs/ompalloc/host/libompdevice.a
CLEANFILES += $(hostdevice_DATA) offload/flang/region.o .libs/ompalloc/host/libompdevice.a

if WITH_DEVICERTL
# Neither names a processor, so that one archive serves all of a vendor's.
NVIDIA_FLAGS = --target=$(NVIDIA_TRIPLE) -march= --cuda-feature=+ptx63
AMD_FLAGS = --target=$(AMD_TRIPLE) -Xclang -mcode-object-version=none
# The files are optimised once they are merged.
DEVICE_FLAGS = -std=gnu11 -O2 -Xclang -disable-llvm-passes -flto -nogpulib -nostdlibinc \
	-fconvergent-functions -fvisibility=hidden -fno-strict-aliasing $(WARNING_CFLAGS) \
	-I$(srcdir)/devicertl -I$(srcdir)/include
DEVICE_HEADERS_READ = $(wildcard $(srcdir)/devicertl/*.h $(srcdir)/devicertl/*/*.h) \
	$(srcdir)/include/ompalloc.h $(wildcard $(srcdir)/include/ompalloc/*.h)

devicertl/$(NVIDIA_TRIPLE)/%.bc: devicertl/%.c $(DEVICE_HEADERS_READ)
	$(AM_V_CC)$(MKDIR_P) $(@D) && $(DEVICE_CC) $(NVIDIA_FLAGS) $(DEVICE_FLAGS) -c $< -o $@
devicertl/$(NVIDIA_TRIPLE)/%.bc: devicertl/%.ll
	$(AM_V_CC)$(MKDIR_P) $(@D) && $(DEVICE_CC) $(NVIDIA_FLAGS) -Wno-override-module -O2 \
	    -Xclang -disable-llvm-passes -flto -nogpulib -c $< -o $@
devicertl/$(AMD_TRIPLE)/%.bc: devicertl/%.c $(DEVICE_HEADERS_READ)
	$(AM_V_CC)$(MKDIR_P) $(@D) && $(DEVICE_CC) $(AMD_FLAGS) $(DEVICE_FLAGS) -c $< -o $@

# One member, since the linker would not extract one that only the optimiser is going to call.
# Whatever public.txt does not match is local to it, and cannot clash with a program's names.
# abi/invoke.h says why one pass is left out.
DEVICE_MERGE = $(DEVICE_LINK) $(filter %.bc,$^) | $(DEVICE_OPT) -o $@ \
	-opt-disable=lower-constant-intrinsics \
	-passes='internalize,lto-pre-link<O2>' -internalize-public-api-file=$(filter %.txt,$^)
NVIDIA_PARTS = $(nvidia_sources:devicertl/%.c=devicertl/$(NVIDIA_TRIPLE)/%.bc) \
	devicertl/$(NVIDIA_TRIPLE)/arch/nvptx_ir.bc
AMD_PARTS = $(amd_sources:devicertl/%.c=devicertl/$(AMD_TRIPLE)/%.bc)
devicertl/$(NVIDIA_TRIPLE)/ompdevice.o: $(NVIDIA_PARTS) devicertl/public.txt
	$(AM_V_GEN)$(DEVICE_MERGE)
devicertl/$(AMD_TRIPLE)/ompdevice.o: $(AMD_PARTS) devicertl/public.txt
	$(AM_V_GEN)$(DEVICE_MERGE)

# math.c rests on the vendor's library, so it stays apart from the rest. For AMD it is a second member.
# For NVIDIA it is in fortran.bc, which flang's link compiles together with that library.
AMD_MATHEMATICS = devicertl/$(AMD_TRIPLE)/libc/math.bc
NVIDIA_FORTRAN = $(addprefix devicertl/$(NVIDIA_TRIPLE)/,libc/math.bc fortran/marker.bc)
AMD_FORTRAN = devicertl/$(AMD_TRIPLE)/fortran/marker.bc
devicertl/$(AMD_TRIPLE)/math.o: $(AMD_MATHEMATICS)
	$(AM_V_GEN)$(DEVICE_OPT) -passes='lto-pre-link<O2>' $< -o $@

# The installed layout, for `ompalloc flags` in the build tree.
DEVICE_FILES = $(DEVICE_TRIPLES:%=%/libompdevice.a) $(DEVICE_TRIPLES:%=%/fortran.bc)
DEVICE_IN_TREE = $(DEVICE_FILES:%=.libs/ompalloc/%)
.libs/ompalloc/%/libompdevice.a: devicertl/%/ompdevice.o
	$(AM_V_GEN)$(MKDIR_P) $(@D) && rm -f $@ && $(DEVICE_AR) rcsD $@ $^
.libs/ompalloc/$(AMD_TRIPLE)/libompdevice.a: devicertl/$(AMD_TRIPLE)/math.o
.libs/ompalloc/$(NVIDIA_TRIPLE)/fortran.bc: $(NVIDIA_FORTRAN)
.libs/ompalloc/$(AMD_TRIPLE)/fortran.bc: $(AMD_FORTRAN)
$(DEVICE_TRIPLES:%=.libs/ompalloc/%/fortran.bc):
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(DEVICE_LINK) $^ -o $@
DEVICE_EXPLAINER = ompalloc/$(AMD_TRIPLE)/explain-undefined
.libs/$(DEVICE_EXPLAINER): devicertl/explain-undefined
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(INSTALL_SCRIPT) $< $@
noinst_DATA += $(DEVICE_IN_TREE) .libs/$(DEVICE_EXPLAINER)
CLEANFILES += $(NVIDIA_PARTS) $(AMD_PARTS) $(DEVICE_TRIPLES:%=devicertl/%/ompdevice.o) \
	$(AMD_MATHEMATICS) $(NVIDIA_FORTRAN) $(AMD_FORTRAN) devicertl/$(AMD_TRIPLE)/math.o \
	$(DEVICE_IN_TREE) .libs/$(DEVICE_EXPLAINER)

INSTALL_HOOKS += install-device-runtime
install-device-runtime: $(DEVICE_IN_TREE)
	for file in $(DEVICE_FILES); do \
	    $(MKDIR_P) '$(DESTDIR)$(pkglibdir)'/$${file%/*} && \
	    $(INSTALL_DATA) .libs/ompalloc/$$file '$(DESTDIR)$(pkglibdir)'/$$file || exit; done
	$(INSTALL_SCRIPT) $(srcdir)/devicertl/explain-undefined '$(DESTDIR)$(libdir)/$(DEVICE_EXPLAINER)'
UNINSTALL_HOOKS += uninstall-device-runtime
uninstall-device-runtime:
	cd '$(DESTDIR)$(pkglibdir)' && rm -f $(DEVICE_FILES) ../$(DEVICE_EXPLAINER)
endif
