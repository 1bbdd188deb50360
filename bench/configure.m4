dnl The benchmark preloads its peers when it runs, so these checks only fill the closing table.
AC_DEFUN([OA_BENCH_PEER], [AC_CHECK_LIB([$1], [$2], [oa_peer=yes], [oa_peer=no])
OA_SUMMARY([lib$1], [$oa_peer], [a column in make bench])])
OA_BENCH_PEER([gomp], [omp_alloc])
OA_BENCH_PEER([omp], [omp_alloc])
OA_BENCH_PEER([jemalloc], [mallocx])
OA_BENCH_PEER([mimalloc], [mi_malloc])
OA_BENCH_PEER([tcmalloc_minimal], [tc_malloc])
OA_BENCH_PEER([memkind], [memkind_malloc])
