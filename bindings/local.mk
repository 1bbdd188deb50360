include_HEADERS += include/ompalloc.hpp

# ---- Fortran ----
#
# A compiled module suits only its own compiler, so the source is installed too.
fortransourcedir = $(pkgincludedir)
dist_fortransource_DATA = bindings/fortran/ompalloc.f90

if WITH_FORTRAN
pkgconfig_DATA += bindings/fortran/ompalloc-fortran.pc
fortranmoduledir = $(pkglibdir)/fortran
fortranmodule_DATA = bindings/fortran/ompalloc.mod
# Static, so that a program depends on no library of one Fortran compiler's.
fortranarchivedir = $(libdir)
fortranarchive_DATA = bindings/fortran/libompalloc-fortran.a
CLEANFILES += $(fortranmodule_DATA) $(fortranarchive_DATA) bindings/fortran/ompalloc.o

# Compilers agree only on writing the module to the current folder, and gfortran leaves an unchanged
# one untouched.
bindings/fortran/ompalloc.mod: bindings/fortran/ompalloc.f90
	$(AM_V_GEN)cd $(@D) && $(FC) $(FCFLAGS) -fPIC -c '$(abs_srcdir)/bindings/fortran/ompalloc.f90' && \
	    touch $(@F)
bindings/fortran/libompalloc-fortran.a: bindings/fortran/ompalloc.mod
	$(AM_V_GEN)rm -f $@ && $(AR) crs $@ $(@D)/ompalloc.o
endif

# ---- CMake ----
#
# The package knows the other folders only by the way from its own, so that a prefix can be moved.
cmakedir = $(libdir)/cmake/ompalloc
cmake_DATA = bindings/cmake/ompalloc-config.cmake bindings/cmake/ompalloc-config-version.cmake
CLEANFILES += $(cmake_DATA)
EXTRA_DIST += bindings/cmake/ompalloc-config.cmake.in bindings/cmake/ompalloc-config-version.cmake.in

from_cmakedir = $(shell realpath -ms --relative-to='$(cmakedir)' '$(1)')
bindings/cmake/%.cmake: bindings/cmake/%.cmake.in Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && sed -e 's|[@]VERSION@|$(PACKAGE_VERSION)|' \
	    -e 's|[@]TO_LIBDIR@|$(call from_cmakedir,$(libdir))|' \
	    -e 's|[@]TO_INCLUDEDIR@|$(call from_cmakedir,$(includedir))|' \
	    -e 's|[@]TO_BINDIR@|$(call from_cmakedir,$(bindir))|' $< >$@
