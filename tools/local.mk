bin_PROGRAMS += tools/ompalloc
tools_ompalloc_SOURCES = \
	tools/command.h \
	tools/flags.c \
	tools/info.c \
	tools/info.h \
	tools/info_text.c \
	tools/libraries.c \
	tools/libraries.h \
	tools/main.c \
	tools/program.c \
	tools/program.h \
	tools/run.c \
	tools/watching.c \
	tools/watching.h
if WITH_JANSSON
tools_ompalloc_SOURCES += tools/info_json.c
else
tools_ompalloc_SOURCES += tools/info_json_absent.c
endif
tools_ompalloc_CPPFLAGS = $(CORE_CPPFLAGS) $(JANSSON_CFLAGS) -DLIBDIR='"$(libdir)"' \
	-DBINDIR_TO_LIBDIR='"$(shell realpath -ms --relative-to='$(bindir)' '$(libdir)')"'
tools_ompalloc_LDADD = $(CORE_LIBS) $(JANSSON_LIBS)
include tools/report/local.mk
