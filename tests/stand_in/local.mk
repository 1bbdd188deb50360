# The stand-in GPU drivers and the simulator. Like real drivers they are never sanitized, so that
# they serve programs of any compiler; libtool cannot take a flag out of CFLAGS, so the rules are
# written out.
EXTRA_DIST += tests/stand_in/core tests/stand_in/cuda tests/stand_in/device tests/stand_in/hsa \
	tests/stand_in/exports.map tests/stand_in/packages.txt tests/stand_in/stand_in.h \
	tests/stand_in/cases tests/stand_in/suite tests/stand_in/suites.sh tests/stand_in/use.sh

STAND_IN_CC = $(CC) -D_GNU_SOURCE $(CUDA_CPPFLAGS) $(LLVM_CPPFLAGS) $(MSGPACK_CFLAGS) $(CPPFLAGS) \
	$(AM_CFLAGS) $(STAND_IN_OPTIMIZATION) -g -fPIC
STAND_IN_OPTIMIZATION = -O0
STAND_IN_INCLUDED = $(wildcard $(foreach folder,stand_in gpusim, \
	$(srcdir)/tests/$(folder)/*.h $(srcdir)/tests/$(folder)/*/*.h))
STAND_IN_LINK = $(MKDIR_P) $(@D) && $(STAND_IN_CC) $(filter %.o,$^) -o $@ -pthread $(LIBS)
STAND_IN_LIBRARY = -shared \
	-Wl,-soname,$(@F),-z,defs,-Bsymbolic,--version-script=$(srcdir)/tests/stand_in/exports.map

# $(call stand_in_objects,FOLDER)
stand_in_objects = $(patsubst $(srcdir)/tests/%.c,tests/stand_in/objects/%.o, \
	$(wildcard $(srcdir)/tests/$1/*.c))
STAND_IN_CORE = $(call stand_in_objects,stand_in/core)

tests/stand_in/objects/%.o: $(srcdir)/tests/%.c $(STAND_IN_INCLUDED)
	$(AM_V_CC)$(MKDIR_P) $(@D) && $(STAND_IN_CC) -c $< -o $@

tests/stand_in/cuda/libcuda.so.1: $(STAND_IN_CORE) $(call stand_in_objects,stand_in/cuda)
	$(AM_V_CCLD)$(STAND_IN_LINK) $(STAND_IN_LIBRARY)

tests/stand_in/hsa/libhsa-runtime64.so.1: $(STAND_IN_CORE) $(call stand_in_objects,stand_in/hsa)
	$(AM_V_CCLD)$(STAND_IN_LINK) $(STAND_IN_LIBRARY) $(MSGPACK_LIBS)

# At a fixed address, it cannot lie where a program's own variables do.
tests/stand_in/device/gpu: $(call stand_in_objects,stand_in/device)
	$(AM_V_CCLD)$(STAND_IN_LINK) -no-pie

STAND_INS =
if WITH_CUDA
STAND_INS += tests/stand_in/cuda/libcuda.so.1
endif
if WITH_HSA
if HAVE_MSGPACK
STAND_INS += tests/stand_in/hsa/libhsa-runtime64.so.1
endif
endif
include tests/gpusim/local.mk
CLEANFILES += $(STAND_INS) tests/stand_in/objects/*/*/*.o

stand-ins: $(STAND_INS)
check-local every-program: stand-ins
.PHONY: stand-ins
