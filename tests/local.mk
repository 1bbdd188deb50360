UNIT_TESTS =
if HAVE_CMOCKA
include tests/unit/local.mk
endif
include tests/stand_in/local.mk
include tests/gpu/local.mk
include tests/device/local.mk
include tests/report/local.mk
include tests/adoption/local.mk
include tests/faults/local.mk
include tests/fuzz/local.mk
check_PROGRAMS += $(UNIT_TESTS)

EXTRA_DIST += tests/run tests/abi tests/api tests/command tests/malloc tests/offload tests/placement tests/support
EXTRA_DIST += tests/runner tests/tune

# Keeps the tally on the last line.
AM_MAKEFLAGS = --no-print-directory

# The black-box suites see only what a user would: an installation, staged in the build tree.
TEST_OUTPUT = $(abs_builddir)/tests/output

check-local: tests/settings
	@rm -rf '$(TEST_OUTPUT)' && $(MKDIR_P) '$(TEST_OUTPUT)'
	@$(MAKE) $(AM_MAKEFLAGS) install DESTDIR='$(TEST_OUTPUT)/stage' \
	    >'$(TEST_OUTPUT)/install.txt' 2>&1 || { cat '$(TEST_OUTPUT)/install.txt'; exit 1; }
	@STAGE='$(TEST_OUTPUT)/stage' BINDIR='$(bindir)' LIBDIR='$(libdir)' \
	    PKGCONFIGDIR='$(pkgconfigdir)' UNIT_TESTS='$(UNIT_TESTS)' FUZZ_TARGETS='$(FUZZ_TARGETS)' \
	    EXAMPLES='$(filter examples/%,$(check_PROGRAMS))' $(srcdir)/tests/run

unit-tests: $(UNIT_TESTS)
.PHONY: unit-tests

clean-local: clean-tests
clean-tests:
	rm -rf '$(TEST_OUTPUT)'
.PHONY: clean-tests

# Everything that make can compile, from which scripts/lint learns each file's flags. `all` would
# start a second make, which under -j builds the libraries while this one builds them too.
every-program: all-am $(check_PROGRAMS) $(EXTRA_PROGRAMS)
.PHONY: every-program
