pkgconfig_DATA += liballoc/malloc/ompalloc-malloc.pc

# -fno-builtin: the compiler must not turn one of the malloc family into a call of another.
# -fexceptions: std::bad_alloc passes through operator new.
MALLOC_CFLAGS = $(CORE_CFLAGS) -fno-builtin -fexceptions -falign-functions=64
# initfirst: see start.c. now: a lazy binding would enter the loader in the middle of a malloc.
MALLOC_LDFLAGS = -version-info 0:0:0 -Wl,-z,nodelete -Wl,-z,initfirst -Wl,-z,now \
	-Wl,-rpath,'$$ORIGIN'

# What the two libraries share.
noinst_LTLIBRARIES += libmalloc.la
libmalloc_la_CPPFLAGS = $(CORE_CPPFLAGS)
libmalloc_la_CFLAGS = $(MALLOC_CFLAGS)
libmalloc_la_SOURCES = \
	liballoc/base/message.c \
	liballoc/machine/object.c \
	liballoc/machine/supplant.c \
	liballoc/malloc/callers.c \
	liballoc/malloc/callers.h \
	liballoc/malloc/control.c \
	liballoc/malloc/family.c \
	liballoc/malloc/fast.h \
	liballoc/malloc/fork.c \
	liballoc/malloc/fork.h \
	liballoc/malloc/jemalloc_calls.c \
	liballoc/malloc/new.c \
	liballoc/malloc/new.h \
	liballoc/malloc/next.c \
	liballoc/malloc/next.h \
	liballoc/malloc/slow.c \
	liballoc/malloc/slow.h \
	liballoc/malloc/start.c

lib_LTLIBRARIES += libompalloc-malloc.la
libompalloc_malloc_la_CPPFLAGS = $(CORE_CPPFLAGS)
libompalloc_malloc_la_CFLAGS = $(MALLOC_CFLAGS)
libompalloc_malloc_la_LDFLAGS = $(MALLOC_LDFLAGS)
libompalloc_malloc_la_LIBADD = libmalloc.la libompalloc.la
libompalloc_malloc_la_SOURCES = liballoc/malloc/next_found.c

# The jemalloc provider is in a library of its own, since whatever links jemalloc cannot be opened
# with dlopen.
if WITH_JEMALLOC
lib_LTLIBRARIES += libompalloc-jemalloc.la
libompalloc_jemalloc_la_CPPFLAGS = $(CORE_CPPFLAGS)
libompalloc_jemalloc_la_CFLAGS = $(MALLOC_CFLAGS)
libompalloc_jemalloc_la_LDFLAGS = $(MALLOC_LDFLAGS)
libompalloc_jemalloc_la_LIBADD = libmalloc.la libompalloc.la -ljemalloc
libompalloc_jemalloc_la_SOURCES = liballoc/malloc/glibc_names.c liballoc/malloc/next_jemalloc.c \
	liballoc/provider/jemalloc.c
endif
