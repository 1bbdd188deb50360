dnl Not AC_PROG_FC: libtool would then probe the compiler at length, for one file that it never sees.
AC_ARG_VAR([FC], [the Fortran compiler that will use the module (default: gfortran)])
AC_ARG_VAR([FCFLAGS], [its flags (default: -O2 -g)])
: "${FCFLAGS=-O2 -g}"
OA_OPTIONAL([fortran], [WITH_FORTRAN], [
AC_CHECK_PROGS([FC], [gfortran])
AC_MSG_CHECKING([whether a Fortran compiler works])
AS_ECHO(["subroutine probe() bind(c); end subroutine"]) >conftest.f90
AS_IF([test -n "$FC" && $FC $FCFLAGS -fPIC -c conftest.f90 >&AS_MESSAGE_LOG_FD 2>&1], [found=yes])
rm -f conftest.f90 conftest.o
AC_MSG_RESULT([$found])], [the compiled Fortran module; its source is always installed])
AC_CONFIG_FILES([bindings/fortran/ompalloc-fortran.pc])
