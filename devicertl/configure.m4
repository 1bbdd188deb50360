dnl The device runtime is bitcode, which only the LLVM that made it can be trusted to read.
AC_ARG_VAR([DEVICE_CC], [the clang 22 that builds the GPU device runtime])
AC_PATH_PROG([DEVICE_CC], [clang-22])
AC_MSG_CHECKING([whether the GPU device runtime can be built])
oa_devicertl=no
AS_IF([test -n "$DEVICE_CC" && "$DEVICE_CC" -dumpversion | grep '^22\.' >/dev/null], [
    oa_devicertl=yes
    DEVICE_LINK=$("$DEVICE_CC" -print-prog-name=llvm-link)
    DEVICE_OPT=$("$DEVICE_CC" -print-prog-name=opt)
    DEVICE_AR=$("$DEVICE_CC" -print-prog-name=llvm-ar)
    for oa_tool in "$DEVICE_LINK" "$DEVICE_OPT" "$DEVICE_AR"; do
        "$oa_tool" --version 2>&1 | grep 'version 22\.' >/dev/null || oa_devicertl=no
    done
    for oa_target in nvptx64 amdgcn; do
        "$DEVICE_CC" -print-targets | grep " $oa_target " >/dev/null || oa_devicertl=no
    done])
AC_MSG_RESULT([$oa_devicertl])
AC_SUBST([DEVICE_LINK])
AC_SUBST([DEVICE_OPT])
AC_SUBST([DEVICE_AR])
AM_CONDITIONAL([WITH_DEVICERTL], [test "$oa_devicertl" = yes])
OA_SUMMARY([clang and LLVM 22], [$oa_devicertl], [libompdevice.a, for GPU kernels (clang-22, llvm-22)])
