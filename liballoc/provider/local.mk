libcore_la_SOURCES += \
	liballoc/provider/anonymous.c \
	liballoc/provider/buffer.c \
	liballoc/provider/demand.c \
	liballoc/provider/demand.h \
	liballoc/provider/file.c \
	liballoc/provider/host.h \
	liballoc/provider/huge_pages.c \
	liballoc/provider/jemalloc.h \
	liballoc/provider/memkind.h \
	liballoc/provider/page_policy.c \
	liballoc/provider/page_policy.h \
	liballoc/provider/pages.c \
	liballoc/provider/per_region.c \
	liballoc/provider/per_region.h \
	liballoc/provider/preference.c \
	liballoc/provider/preference.h \
	liballoc/provider/spill.c \
	liballoc/provider/spill.h \
	liballoc/provider/provider.h
if WITH_MEMKIND
libcore_la_SOURCES += liballoc/provider/memkind.c
else
libcore_la_SOURCES += liballoc/provider/memkind_absent.c
endif
