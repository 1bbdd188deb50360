# The library finds the ompalloc command, which makes its reports.
libcore_la_CPPFLAGS += -DBINDIR='"$(bindir)"' \
	-DLIBDIR_TO_BINDIR='"$(LIBDIR_TO_BINDIR)"'
LIBDIR_TO_BINDIR = $(shell realpath -ms --relative-to='$(libdir)' '$(bindir)')
libcore_la_SOURCES += \
	liballoc/observe/block_info.h \
	liballoc/observe/check.c \
	liballoc/observe/check.h \
	liballoc/observe/claim.c \
	liballoc/observe/claim.h \
	liballoc/observe/command.c \
	liballoc/observe/command.h \
	liballoc/observe/destination.c \
	liballoc/observe/destination.h \
	liballoc/observe/heat.c \
	liballoc/observe/heat.h \
	liballoc/observe/hook.h \
	liballoc/observe/launch.c \
	liballoc/observe/launch.h \
	liballoc/observe/misses.c \
	liballoc/observe/misses.h \
	liballoc/observe/phases.c \
	liballoc/observe/phases.h \
	liballoc/observe/publish.c \
	liballoc/observe/publish.h \
	liballoc/observe/report_file.h \
	liballoc/observe/shadow.h \
	liballoc/observe/snapshot.c \
	liballoc/observe/snapshot.h \
	liballoc/observe/stack.c \
	liballoc/observe/stack.h \
	liballoc/observe/stats.h \
	liballoc/observe/survey.c \
	liballoc/observe/survey.h \
	liballoc/observe/thread_stats.c \
	liballoc/observe/thread_stats.h \
	liballoc/observe/variables.c \
	liballoc/observe/variables.h

# All that lies between a program and its blocks' shadows. AddressSanitizer follows frame pointers to
# say where a block was allocated and freed; the rest of the library is faster without them.
noinst_LTLIBRARIES += libframed.la
libcore_la_LIBADD += libframed.la
libframed_la_CPPFLAGS = $(CORE_CPPFLAGS)
libframed_la_CFLAGS = $(CORE_CFLAGS) -fno-omit-frame-pointer
libframed_la_SOURCES = \
	liballoc/allocator/allocate.c \
	liballoc/allocator/fallback.c \
	liballoc/allocator/lifecycle.c \
	liballoc/allocator/observed.c \
	liballoc/allocator/pointers.c \
	liballoc/observe/hook.c \
	liballoc/observe/shadow.c \
	liballoc/observe/stats.c
