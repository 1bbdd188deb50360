libcore_la_SOURCES += \
	liballoc/provider/buffer.c \
	liballoc/provider/file.c \
	liballoc/provider/host.h \
	liballoc/provider/huge_pages.c \
	liballoc/provider/jemalloc.h \
	liballoc/provider/memkind.h \
	liballoc/provider/pages.c \
	liballoc/provider/per_region.c \
	liballoc/provider/per_region.h \
	liballoc/provider/provider.h \
	liballoc/provider/treatment.c \
	liballoc/provider/treatment.h
if WITH_MEMKIND
libcore_la_SOURCES += liballoc/provider/memkind.c
else
libcore_la_SOURCES += liballoc/provider/memkind_absent.c
endif
