ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/include $(DEBUG_CPPFLAGS)
AM_CFLAGS = -std=c11 -pthread $(WARNING_CFLAGS)

# Each folder's local.mk adds to these.
bin_PROGRAMS =
check_PROGRAMS =
check_LTLIBRARIES =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
EXTRA_PROGRAMS =
CLEANFILES =
INSTALL_HOOKS =
UNINSTALL_HOOKS =
EXTRA_DIST = README.md CHANGELOG.md docs scripts

include liballoc/local.mk
include offload/local.mk
include tools/local.mk
include devicertl/local.mk
include bindings/local.mk
include man/local.mk
include examples/local.mk
include tests/local.mk
include bench/local.mk
include bench/gpu/local.mk

# A folder in EXTRA_DIST brings along whatever was built in it.
dist-hook:
	chmod -R u+w '$(distdir)' && cd '$(distdir)' && rm -f $(CLEANFILES) && find . \( -name .deps \
	    -o -name .libs -o -name .dirstamp -o -name '*.o' -o -name '*.lo' \) -prune -exec rm -r {} +

install-data-hook: $(INSTALL_HOOKS)
uninstall-hook: $(UNINSTALL_HOOKS)
.PHONY: $(INSTALL_HOOKS) $(UNINSTALL_HOOKS)
