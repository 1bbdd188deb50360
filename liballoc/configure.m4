dnl The optional providers. Each is a file that is built or left out.

dnl OA_OPTIONAL(NAME, CONDITIONAL, TEST, ENABLES) adds --without-NAME and a row to the table. TEST
dnl sets found=yes.
AC_DEFUN([OA_OPTIONAL], [
AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [leave out $4])])
found=no
AS_IF([test "$with_$1" != no], [$3])
AS_IF([test "$with_$1$found" = yesno], [AC_MSG_ERROR([$1 was asked for, but not found])])
AM_CONDITIONAL([$2], [test "$found" = yes])
OA_SUMMARY([$1], [$found], [$4])])

OA_OPTIONAL([memkind], [WITH_MEMKIND], [AC_CHECK_HEADER([memkind.h], [found=yes])],
    [the memkind provider, opened at run time])
OA_OPTIONAL([jemalloc], [WITH_JEMALLOC],
    [AC_CHECK_HEADER([jemalloc/jemalloc.h], [AC_CHECK_LIB([jemalloc], [mallocx], [found=yes])])],
    [the jemalloc provider])
OA_OPTIONAL([jansson], [WITH_JANSSON], [PKG_CHECK_MODULES([JANSSON], [jansson], [found=yes], [:])],
    [reports, and ompalloc info --json])
OA_OPTIONAL([zydis], [WITH_ZYDIS], [AS_IF([test "$host_cpu" = x86_64],
    [AC_CHECK_HEADER([Zydis/Zydis.h], [AC_CHECK_LIB([Zydis], [ZydisDecoderDecodeFull], [found=yes])])])],
    [closer measurements of heat, and most checks of maps, on x86-64 (Zydis 4)])

dnl The GPU back ends need only the drivers' headers: the drivers are opened at run time.
AC_ARG_VAR([CUDA_HOME], [a CUDA toolkit or conda environment (default: /usr/local/cuda, /usr)])
OA_OPTIONAL([cuda], [WITH_CUDA], [
for oa_root in ${CUDA_HOME:-/usr/local/cuda /usr}; do
    for oa_folder in "$oa_root/include" "$oa_root"/targets/*/include; do
        AS_IF([test "$found" = no && grep -qs cuStreamGetId "$oa_folder/cuda.h"],
            [found=yes CUDA_ROOT=$oa_root CUDA_CPPFLAGS="-idirafter $oa_folder"])
    done
done], [NVIDIA GPUs (cuda.h of CUDA 12 or later)])
AC_SUBST([CUDA_ROOT])
AC_SUBST([CUDA_CPPFLAGS])
OA_OPTIONAL([hsa], [WITH_HSA], [AC_CHECK_HEADER([hsa/hsa_ext_amd.h], [found=yes])],
    [AMD GPUs (hsa.h)])
