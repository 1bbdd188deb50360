bin_PROGRAMS += tools/ompalloc
tools_ompalloc_SOURCES = tools/command.h tools/main.c tools/run.c
tools_ompalloc_CPPFLAGS = $(CORE_CPPFLAGS) -DLIBDIR='"$(libdir)"' \
	-DBINDIR_TO_LIBDIR='"$(shell realpath -ms --relative-to='$(bindir)' '$(libdir)')"'
tools_ompalloc_LDADD = libcore.la
