# Built by the rules of tests/stand_in/local.mk.
EXTRA_DIST += tests/gpusim/.clang-format tests/gpusim/cases tests/gpusim/engine \
	tests/gpusim/engine.h tests/gpusim/kernels tests/gpusim/object.h tests/gpusim/packages.txt \
	tests/gpusim/images.sh tests/gpusim/programs tests/gpusim/retarget tests/gpusim/suite tests/gpusim/suites.sh

tests/stand_in/objects/gpusim/engine/%.o: STAND_IN_OPTIMIZATION = \
	-O2 -fvisibility=hidden -mpopcnt -frounding-math -fcf-protection=none

tests/gpusim/libgpusim.so: $(call stand_in_objects,gpusim/engine)
	$(AM_V_CCLD)$(STAND_IN_LINK) -shared -Wl,-soname,$(@F),-z,defs -lm

tests/gpusim/retargeter: $(call stand_in_objects,gpusim/retarget)
	$(AM_V_CCLD)$(STAND_IN_LINK) $(LLVM_LIBS)

if HAVE_GPUSIM
STAND_INS += tests/gpusim/libgpusim.so tests/gpusim/retargeter tests/stand_in/device/gpu

# All that scripts/gpusim needs.
gpusim: all stand-ins
else
gpusim:
	@echo "The simulator needs x86-64 and LLVM 22's C API (Debian: llvm-22-dev)." >&2; exit 1
endif
.PHONY: gpusim
