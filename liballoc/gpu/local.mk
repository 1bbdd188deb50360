libcore_la_SOURCES += \
	liballoc/gpu/calls.h \
	liballoc/gpu/copy.c \
	liballoc/gpu/copy.h \
	liballoc/gpu/cuda_calls.h \
	liballoc/gpu/driver.h \
	liballoc/gpu/gpu.c \
	liballoc/gpu/gpu.h \
	liballoc/gpu/hip_calls.h \
	liballoc/gpu/hsa_calls.h \
	liballoc/gpu/open.c \
	liballoc/gpu/open.h \
	liballoc/gpu/pending.c \
	liballoc/gpu/pending.h \
	liballoc/gpu/provider.c \
	liballoc/gpu/provider.h \
	liballoc/gpu/registration.c \
	liballoc/gpu/registration.h \
	liballoc/gpu/stream.h \
	liballoc/gpu/stream_cache.c \
	liballoc/gpu/stream_cache.h \
	liballoc/gpu/types.h
if WITH_CUDA
libcore_la_SOURCES += liballoc/gpu/cuda_driver.c liballoc/gpu/cuda_stream.c
else
libcore_la_SOURCES += liballoc/gpu/cuda_absent.c
endif
if WITH_HSA
libcore_la_SOURCES += liballoc/gpu/hip_stream.c liballoc/gpu/hsa_driver.c \
	liballoc/gpu/hsa_memory.c
else
libcore_la_SOURCES += liballoc/gpu/hsa_absent.c
endif
