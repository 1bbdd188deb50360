pkgconfig_DATA += offload/ompalloc-offload.pc

OFFLOAD_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir) -I$(srcdir)/liballoc
OFFLOAD_SONAME = libomptarget.so.22.1

# It stands in for LLVM's library, so it has that one's soname, and a folder of its own in which
# only programs that ask for it look. libompalloc is named by its file, which spares libtool a
# second link at installation.
offloaddir = $(pkglibdir)
offload_LTLIBRARIES = offload/libomptarget.la
offload_libomptarget_la_CPPFLAGS = $(OFFLOAD_CPPFLAGS) $(CUDA_CPPFLAGS) $(LIBELF_CFLAGS)
offload_libomptarget_la_LIBADD = $(LIBELF_LIBS)
offload_libomptarget_la_CFLAGS = $(CORE_CFLAGS)
offload_libomptarget_la_LDFLAGS = -avoid-version -shrext .so.22.1 \
	-Wl,--version-script=$(srcdir)/offload/abi/libomptarget.map \
	-Wl,-z,nodelete -Wl,-z,now -Wl,-Bsymbolic-functions -Wl,-rpath,'$$ORIGIN/..' \
	-Wl,.libs/libompalloc.so
EXTRA_offload_libomptarget_la_DEPENDENCIES = libompalloc.la offload/abi/libomptarget.map
EXTRA_DIST += offload/abi/libomptarget.map
offload_libomptarget_la_SOURCES = \
	liballoc/base/message.c \
	liballoc/base/text.c \
	offload/abi/choice.c \
	offload/abi/choice.h \
	offload/abi/copies.c \
	offload/abi/directives.c \
	offload/abi/flang_names.c \
	offload/abi/flang_names.h \
	offload/abi/foreign.c \
	offload/abi/foreign.h \
	offload/abi/interop.c \
	offload/abi/interop.h \
	offload/abi/interop_properties.c \
	offload/abi/memory.c \
	offload/abi/nowait.c \
	offload/abi/nowait.h \
	offload/abi/open_data.c \
	offload/abi/open_data.h \
	offload/abi/process.c \
	offload/abi/routine.h \
	offload/base/clock.h \
	offload/base/compiler.h \
	offload/base/events.h \
	offload/base/index.c \
	offload/base/index.h \
	offload/base/libomp.c \
	offload/base/libomp.h \
	offload/base/notes.c \
	offload/base/notes.h \
	offload/base/object.c \
	offload/base/object.h \
	offload/base/peek.c \
	offload/base/peek.h \
	offload/base/range.h \
	offload/base/records.c \
	offload/base/records.h \
	offload/base/report.c \
	offload/base/report.h \
	offload/base/settings.c \
	offload/base/settings.h \
	offload/check/areas.c \
	offload/check/areas.h \
	offload/check/check.c \
	offload/check/check.h \
	offload/check/host.c \
	offload/check/host.h \
	offload/check/margins.h \
	offload/check/mistakes.c \
	offload/check/mistakes.h \
	offload/check/poison.c \
	offload/check/poison.h \
	offload/check/reach.c \
	offload/check/reach.h \
	offload/check/region.c \
	offload/check/region.h \
	offload/check/rehearsal.h \
	offload/check/shadow.c \
	offload/check/shadow.h \
	offload/check/traps.h \
	offload/device/device.h \
	offload/device/elf_file.h \
	offload/device/host.c \
	offload/device/host_image.c \
	offload/device/host_image.h \
	offload/image/binaries.c \
	offload/image/binaries.h \
	offload/image/load.c \
	offload/image/load.h \
	offload/image/targets.c \
	offload/image/targets.h \
	offload/map/construct.c \
	offload/map/construct.h \
	offload/map/item.h \
	offload/map/placement.c \
	offload/map/placement.h \
	offload/map/private.c \
	offload/map/private.h \
	offload/map/region.c \
	offload/map/region.h \
	offload/map/resolve.c \
	offload/map/resolve.h \
	offload/map/rules.c \
	offload/map/rules.h \
	offload/map/steps.c \
	offload/map/steps.h \
	offload/map/strided.c \
	offload/map/strided.h \
	offload/map/transfer.c \
	offload/map/transfer.h \
	offload/observe/digest.c \
	offload/observe/digest.h \
	offload/observe/observe.c \
	offload/observe/observe.h \
	offload/observe/ompt.c \
	offload/observe/ompt.h \
	offload/observe/ompt_layouts.h \
	offload/observe/profile.c \
	offload/observe/profile.h \
	offload/observe/trace.c \
	offload/observe/trace.h \
	offload/observe/waste.c \
	offload/observe/waste.h \
	offload/table/attachments.c \
	offload/table/attachments.h \
	offload/table/backoff.c \
	offload/table/backoff.h \
	offload/table/fixed.c \
	offload/table/fixed.h \
	offload/table/mapping.c \
	offload/table/mapping.h \
	offload/table/survey.c \
	offload/table/survey.h \
	offload/table/table.c \
	offload/table/table.h

# The check of maps sees reads by single steps, which only x86 lets a program take by itself.
if WITH_ZYDIS
offload_libomptarget_la_SOURCES += \
	offload/check/instruction.c \
	offload/check/instruction.h \
	offload/check/rehearsal.c \
	offload/check/traps.c
else
offload_libomptarget_la_SOURCES += offload/check/absent.c
endif

# A GPU's back end is built where its driver's header and libelf are.
if OFFLOAD_TO_GPUS
offload_libomptarget_la_SOURCES += \
	offload/device/gpu/copy.c \
	offload/device/gpu/copy.h \
	offload/device/gpu/format.c \
	offload/device/gpu/format.h \
	offload/device/gpu/gpu.c \
	offload/device/gpu/gpu.h \
	offload/device/gpu/grid.c \
	offload/device/gpu/grid.h \
	offload/device/gpu/image.c \
	offload/device/gpu/image.h \
	offload/device/gpu/launch.c \
	offload/device/gpu/launch.h \
	offload/device/gpu/mailbox.c \
	offload/device/gpu/mailbox.h \
	offload/device/gpu/mirror.c \
	offload/device/gpu/mirror.h \
	offload/device/gpu/module.c \
	offload/device/gpu/module.h \
	offload/device/gpu/operations.c \
	offload/device/gpu/operations.h \
	offload/device/gpu/pins.c \
	offload/device/gpu/pins.h \
	offload/device/gpu/services.c \
	offload/device/gpu/services.h \
	offload/device/gpu/stream.c \
	offload/device/gpu/stream.h \
	offload/device/gpu/symbols.c \
	offload/device/gpu/symbols.h \
	offload/device/gpu/vendor.h
endif
if OFFLOAD_TO_CUDA
offload_libomptarget_la_SOURCES += \
	offload/device/cuda/context.h \
	offload/device/cuda/device.c \
	offload/device/cuda/module.c \
	offload/device/cuda/stack.c \
	offload/device/cuda/stream.c
else
offload_libomptarget_la_SOURCES += offload/device/cuda/absent.c
endif
if OFFLOAD_TO_HSA
offload_libomptarget_la_SOURCES += \
	offload/device/hsa/context.h \
	offload/device/hsa/device.c \
	offload/device/hsa/dispatch.c \
	offload/device/hsa/fault.c \
	offload/device/hsa/module.c \
	offload/device/hsa/reach.c \
	offload/device/hsa/stream.c \
	offload/device/hsa/target.c \
	offload/device/hsa/target.h \
	offload/device/hsa/view.c
else
offload_libomptarget_la_SOURCES += offload/device/hsa/absent.c
endif

# The linker finds it only under the short name.
INSTALL_HOOKS += install-offload-link
install-offload-link: install-offloadLTLIBRARIES
	cd '$(DESTDIR)$(offloaddir)' && rm -f libomptarget.la && \
	    ln -sf $(OFFLOAD_SONAME) libomptarget.so
UNINSTALL_HOOKS += uninstall-offload-link
uninstall-offload-link:
	cd '$(DESTDIR)$(offloaddir)' && rm -f libomptarget.so $(OFFLOAD_SONAME)

# The same layout in the build tree, for `ompalloc run`, the examples and the benchmark.
OFFLOAD_IN_TREE = .libs/ompalloc/$(OFFLOAD_SONAME)
all-local: $(OFFLOAD_IN_TREE)
$(OFFLOAD_IN_TREE): offload/libomptarget.la
	$(AM_V_GEN)$(MKDIR_P) $(@D) && rm -f $@ && cp offload/.libs/$(OFFLOAD_SONAME) $@ && \
	    ln -sf $(OFFLOAD_SONAME) $(@D)/libomptarget.so
