dnl The C++ library demangles names.
OA_OPTIONAL([libdw], [WITH_LIBDW], [PKG_CHECK_MODULES([LIBDW], [libdw libelf],
    [AC_CHECK_LIB([:libstdc++.so.6], [__cxa_demangle], [found=yes])], [:])],
    [files and lines in reports, and plans (it needs libstdc++ too)])
AM_CONDITIONAL([WITH_TUNE], [test -z "$WITH_LIBDW_TRUE$WITH_JANSSON_TRUE"])
