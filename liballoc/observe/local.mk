# The library finds the ompalloc command, which makes its reports.
libcore_la_CPPFLAGS += -DBINDIR='"$(bindir)"' \
	-DLIBDIR_TO_BINDIR='"$(LIBDIR_TO_BINDIR)"'
LIBDIR_TO_BINDIR = $(shell realpath -ms --relative-to='$(libdir)' '$(bindir)')
libcore_la_SOURCES += \
	liballoc/observe/check.c \
	liballoc/observe/check.h \
	liballoc/observe/destination.c \
	liballoc/observe/destination.h \
	liballoc/observe/ledger.c \
	liballoc/observe/ledger.h \
	liballoc/observe/note.h \
	liballoc/observe/publish.c \
	liballoc/observe/publish.h \
	liballoc/observe/stack.c \
	liballoc/observe/stack.h \
	liballoc/observe/survey.c \
	liballoc/observe/survey.h \
	liballoc/observe/tally.c \
	liballoc/observe/tally.h \
	liballoc/observe/twin.c \
	liballoc/observe/twin.h \
	liballoc/observe/variables.c \
	liballoc/observe/variables.h \
	liballoc/observe/watch.c \
	liballoc/observe/watch.h
