OA_OPTIONAL([libdw], [WITH_LIBDW], [PKG_CHECK_MODULES([LIBDW], [libdw], [found=yes], [:])],
    [files and lines in reports])
