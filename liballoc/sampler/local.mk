# `ompalloc tune` and `ompalloc run --report` preload this. Nothing links it.
# now: a lazy binding would enter the loader in a signal handler.
lib_LTLIBRARIES += libompalloc-sampler.la
libompalloc_sampler_la_CPPFLAGS = $(CORE_CPPFLAGS)
libompalloc_sampler_la_CFLAGS = $(CORE_CFLAGS)
libompalloc_sampler_la_LDFLAGS = -avoid-version -Wl,-z,nodelete -Wl,-z,now -Wl,-rpath,'$$ORIGIN'
libompalloc_sampler_la_LIBADD = libompalloc.la
libompalloc_sampler_la_SOURCES = \
	liballoc/sampler/endings.c \
	liballoc/sampler/endings.h \
	liballoc/sampler/hidden.h \
	liballoc/sampler/lookahead.h \
	liballoc/sampler/signals.c \
	liballoc/sampler/signals.h \
	liballoc/sampler/threads.c
if WITH_ZYDIS
libompalloc_sampler_la_SOURCES += liballoc/sampler/lookahead.c liballoc/sampler/memory_view.c \
	liballoc/sampler/memory_view.h
libompalloc_sampler_la_LIBADD += -lZydis
else
libompalloc_sampler_la_SOURCES += liballoc/sampler/lookahead_absent.c
endif
