AC_PREREQ([2.69])
AC_INIT([ompalloc], [0.1.0])
AC_CONFIG_SRCDIR([include/ompalloc.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
LT_INIT([disable-static pic-only])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

AC_CANONICAL_HOST
AS_CASE([$host_os], [linux*], [], [AC_MSG_ERROR([ompalloc needs Linux, not $host_os])])
AC_CHECK_SIZEOF([void *])
AS_IF([test "$ac_cv_sizeof_void_p" != 8], [AC_MSG_ERROR([ompalloc needs a 64-bit target])])
AC_SEARCH_LIBS([dlopen], [dl])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
WARNING_CFLAGS="-Wall -Wextra -Wshadow"
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

AC_ARG_ENABLE([debug],
    [AS_HELP_STRING([--enable-debug], [check the library's invariants and the order of its locks])])
AS_IF([test "$enable_debug" = yes], [DEBUG_CPPFLAGS=-DOA_DEBUG=1])
AC_SUBST([DEBUG_CPPFLAGS])

dnl OA_SUMMARY(WHAT, FOUND, ENABLES) adds a row to the closing table.
AC_DEFUN([OA_SUMMARY], [oa_summary="$oa_summary
$(printf '  %-16s %-12s %s' "$1" "$2" "$3")"])
OA_SUMMARY([needs], [found], [enables])

PKG_CHECK_MODULES([HWLOC], [hwloc >= 2.3], [],
    [AC_MSG_ERROR([hwloc 2.3 or later is required (Debian: libhwloc-dev)])])

dnl The library opens hwloc at run time, by the name of the file that the linker takes.
AC_MSG_CHECKING([for hwloc's shared library])
AC_LANG_CONFTEST([AC_LANG_CALL([], [hwloc_topology_init])])
oa_hwloc=$($CC $CFLAGS $LDFLAGS conftest.c -o conftest $HWLOC_LIBS $LIBS -Wl,--trace \
    2>&AS_MESSAGE_LOG_FD | grep -o '[[^ ()]]*/libhwloc\.so[[^ ()]]*' | head -n 1)
oa_soname=$($OBJDUMP -p "$oa_hwloc" 2>&AS_MESSAGE_LOG_FD | sed -n 's/^ *SONAME  *//p')
rm -f conftest conftest.c
AS_IF([test -z "$oa_soname"],
    [AC_MSG_ERROR([cannot link with a shared libhwloc, which ompalloc opens at run time])])
oa_folder=$(cd "$(dirname "$oa_hwloc")" && pwd -P)
AC_MSG_RESULT([$oa_folder/$oa_soname])
AC_DEFINE_UNQUOTED([HWLOC_FOLDER], ["$oa_folder"], [Where hwloc's shared library is.])
AC_DEFINE_UNQUOTED([HWLOC_SONAME], ["$oa_soname"], [The soname of hwloc.])
OA_SUMMARY([hwloc], [$($PKG_CONFIG --modversion hwloc)], [the library and the ompalloc command])

m4_include([liballoc/configure.m4])
m4_include([tests/configure.m4])
m4_include([tests/gpusim/configure.m4])
m4_include([offload/configure.m4])
m4_include([tools/configure.m4])
m4_include([devicertl/configure.m4])
m4_include([bindings/configure.m4])
m4_include([bench/configure.m4])

AC_CONFIG_FILES([Makefile liballoc/ompalloc.pc liballoc/malloc/ompalloc-malloc.pc
    offload/ompalloc-offload.pc])
AC_OUTPUT

AS_ECHO(["
ompalloc $PACKAGE_VERSION, built by $CC, to be installed in $prefix
$oa_summary
"])
