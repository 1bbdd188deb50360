dnl What the tests can use. None of it is needed to build the library.

dnl OA_TEST_PROGRAM(VARIABLE, NAME, ENABLES) looks for a program, and adds its row to the table.
AC_DEFUN([OA_TEST_PROGRAM], [
AC_ARG_VAR([$1], [the $2 that the tests use])
AC_PATH_PROG([$1], [$2])
OA_SUMMARY([m4_bpatsubst([$2], [-system.*])], [$(test -n "${$1}" && echo yes || echo no)], [$3])])

PKG_CHECK_MODULES([CMOCKA], [cmocka],
    [cmocka_version=$($PKG_CONFIG --modversion cmocka)], [cmocka_version=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$cmocka_version" != no])
OA_SUMMARY([cmocka], [$cmocka_version], [unit tests])

OA_TEST_PROGRAM([TEST_GCC], [gcc], [tests of OpenMP programs on libgomp])
OA_TEST_PROGRAM([TEST_GFORTRAN], [gfortran], [tests of the Fortran names])
OA_TEST_PROGRAM([TEST_FLANG_22], [flang-22], [tests of target regions in Fortran])
OA_TEST_PROGRAM([TEST_CLANG_22], [clang-22], [tests of OpenMP programs on libomp])
OA_TEST_PROGRAM([TEST_CLANG_14], [clang-14], [tests of handles cut to 32 bits])
OA_TEST_PROGRAM([TEST_QEMU], [qemu-system-x86_64], [placement tests in a VM with tiered memory])

AC_ARG_VAR([NEWER_RUNTIMES], [a folder with a newer libgomp.so and libomp.so to test on as well])
OA_SUMMARY([NEWER_RUNTIMES], [$(test -n "$NEWER_RUNTIMES" && echo yes || echo no)],
    [the OpenMP tests on a second libgomp and libomp])

AC_CONFIG_FILES([tests/settings])
