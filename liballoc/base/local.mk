libcore_la_SOURCES += \
	liballoc/base/assert.h \
	liballoc/base/bits.h \
	liballoc/base/cancellation.h \
	liballoc/base/list.h \
	liballoc/base/lock.c \
	liballoc/base/lock.h \
	liballoc/base/message.c \
	liballoc/base/message.h \
	liballoc/base/output.c \
	liballoc/base/output.h \
	liballoc/base/settings.c \
	liballoc/base/settings.h \
	liballoc/base/status.c \
	liballoc/base/text.c \
	liballoc/base/text.h
