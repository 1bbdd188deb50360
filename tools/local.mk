bin_PROGRAMS += tools/ompalloc
tools_ompalloc_SOURCES = \
	tools/command.h \
	tools/environment.c \
	tools/environment.h \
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
tools_ompalloc_LDADD = $(CORE_LIBS) $(JANSSON_LIBS) -lm
tools_ompalloc_SOURCES += tools/symbols/runtimes.c tools/symbols/symbols.h
if WITH_LIBDW
tools_ompalloc_SOURCES += tools/symbols/libdw.c tools/symbols/libdw.h tools/symbols/frames.c \
	tools/symbols/names.c
tools_ompalloc_CPPFLAGS += $(LIBDW_CFLAGS)
tools_ompalloc_LDADD += $(LIBDW_LIBS) -l:libstdc++.so.6
else
tools_ompalloc_SOURCES += tools/symbols/absent.c
endif
include tools/report/local.mk
include tools/plan/local.mk
include tools/tune/local.mk
