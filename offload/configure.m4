dnl libomptarget needs only the C compiler. Programs for it need clang 22 with its offload tools.
AC_MSG_CHECKING([whether clang-22 can build programs with target regions])
OFFLOAD_CFLAGS="-fopenmp -fopenmp-targets=$host_cpu-pc-linux-gnu"
oa_offload=no
AS_IF([test -n "$TEST_CLANG_22" && test -x "$("$TEST_CLANG_22" -print-prog-name=clang-linker-wrapper)" &&
    echo 'int x;' | "$TEST_CLANG_22" $OFFLOAD_CFLAGS -include omp.h -x c -c - -o conftest.o 2>&AS_MESSAGE_LOG_FD],
    [oa_offload=yes], [OFFLOAD_CFLAGS=])
rm -f conftest.o
AC_MSG_RESULT([$oa_offload])
AC_SUBST([OFFLOAD_CFLAGS])
AM_CONDITIONAL([CAN_OFFLOAD], [test "$oa_offload" = yes])
OA_SUMMARY([offload tools], [$oa_offload], [the offload tests and benchmark (clang-tools-22, llvm-22)])

dnl The GPU devices read their images' symbols with libelf.
oa_libelf=no
AS_IF([test -z "$WITH_CUDA_TRUE" || test -z "$WITH_HSA_TRUE"],
    [PKG_CHECK_MODULES([LIBELF], [libelf], [oa_libelf=yes], [:])])
AM_CONDITIONAL([OFFLOAD_TO_GPUS], [test "$oa_libelf" = yes])
AM_CONDITIONAL([OFFLOAD_TO_CUDA], [test "$oa_libelf" = yes && test -z "$WITH_CUDA_TRUE"])
AM_CONDITIONAL([OFFLOAD_TO_HSA], [test "$oa_libelf" = yes && test -z "$WITH_HSA_TRUE"])
OA_SUMMARY([libelf], [$oa_libelf], [target regions on GPUs, with cuda or hsa])
