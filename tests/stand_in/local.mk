# The stand-in GPU drivers. Like the real ones they are never sanitized, so that they serve programs
# of any compiler; libtool cannot take a flag out of CFLAGS, so the rules are written out.
include tests/gpusim/local.mk

EXTRA_DIST += tests/stand_in/core tests/stand_in/cuda tests/stand_in/hsa tests/stand_in/exports.map \
	tests/stand_in/stand_in.h tests/stand_in/use.sh

STAND_IN_CC = $(CC) -D_GNU_SOURCE $(CUDA_CPPFLAGS) $(CPPFLAGS) $(AM_CFLAGS) -O1 -g -fPIC
STAND_IN_INCLUDED = $(wildcard $(addprefix $(srcdir)/tests/stand_in/,*.h */*.h))
STAND_IN_LINK = $(MKDIR_P) $(@D) && $(STAND_IN_CC) -shared $(filter %.o,$^) -o $@ \
	-Wl,-soname,$(@F),-z,defs,-Bsymbolic,--version-script=$(srcdir)/tests/stand_in/exports.map

# $(call stand_in_objects,FOLDER)
stand_in_objects = $(patsubst $(srcdir)/tests/stand_in/%.c,tests/stand_in/objects/%.o, \
	$(wildcard $(srcdir)/tests/stand_in/$1/*.c))

tests/stand_in/objects/%.o: $(srcdir)/tests/stand_in/%.c $(STAND_IN_INCLUDED)
	$(AM_V_CC)$(MKDIR_P) $(@D) && $(STAND_IN_CC) -c $< -o $@

tests/stand_in/cuda/libcuda.so.1: $(call stand_in_objects,core) $(call stand_in_objects,cuda)
	$(AM_V_CCLD)$(STAND_IN_LINK)

tests/stand_in/hsa/libhsa-runtime64.so.1: $(call stand_in_objects,core) $(call stand_in_objects,hsa)
	$(AM_V_CCLD)$(STAND_IN_LINK)

STAND_INS =
if WITH_CUDA
STAND_INS += tests/stand_in/cuda/libcuda.so.1
endif
if WITH_HSA
STAND_INS += tests/stand_in/hsa/libhsa-runtime64.so.1
endif
CLEANFILES += $(STAND_INS) tests/stand_in/objects/*/*.o

stand-ins: $(STAND_INS)
check-local every-program: stand-ins
.PHONY: stand-ins
