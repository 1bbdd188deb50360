tools_ompalloc_SOURCES += tools/plan/locate.h tools/plan/rules.c tools/plan/rules.h
if WITH_LIBDW
tools_ompalloc_SOURCES += tools/plan/locate.c
else
tools_ompalloc_SOURCES += tools/plan/locate_absent.c
endif
