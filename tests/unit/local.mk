# The cmocka tests of the internals. This file is read only where configure found cmocka. Every
# program in UNIT_TESTS is built and run by `make check`, and each of its tests is counted:
#
#     UNIT_TESTS += tests/unit/heap/slab
#     tests_unit_heap_slab_CPPFLAGS = $(AM_CPPFLAGS) $(CMOCKA_CFLAGS)
#     tests_unit_heap_slab_LDADD = libcore.la $(CMOCKA_LIBS)
