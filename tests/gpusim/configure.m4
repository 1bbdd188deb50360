dnl The simulator rewrites IR through LLVM's C API, and its fibers are written for x86-64.
AC_PATH_PROG([LLVM_CONFIG], [llvm-config-22])
oa_gpusim=no
AS_IF([test -n "$LLVM_CONFIG" && test "$host_cpu" = x86_64 &&
    test -r "$("$LLVM_CONFIG" --includedir)/llvm-c/Core.h"], [
    oa_gpusim=yes
    LLVM_CPPFLAGS="-isystem $("$LLVM_CONFIG" --includedir)"
    LLVM_LIBS="$("$LLVM_CONFIG" --ldflags) $("$LLVM_CONFIG" --link-shared --libs)"])
AC_SUBST([LLVM_CPPFLAGS])
AC_SUBST([LLVM_LIBS])
AM_CONDITIONAL([HAVE_GPUSIM], [test "$oa_gpusim" = yes])
OA_SUMMARY([LLVM's C API], [$oa_gpusim], [the GPU simulator (llvm-22-dev, x86-64)])

dnl AMD's code objects describe their kernels in MessagePack.
PKG_CHECK_MODULES([MSGPACK], [msgpack], [oa_msgpack=yes], [oa_msgpack=no])
AM_CONDITIONAL([HAVE_MSGPACK], [test "$oa_msgpack" = yes])
OA_SUMMARY([msgpack], [$oa_msgpack], [the stand-in for AMD's driver])
