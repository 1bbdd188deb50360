if WITH_CUDA
check_PROGRAMS += bench/gpu-memory-bench

bench_gpu_memory_bench_SOURCES = \
	bench/driver/measure.c bench/driver/table.c \
	bench/gpu/churn.c bench/gpu/churn.h bench/gpu/contenders.c bench/gpu/contenders.h \
	bench/gpu/rows.c liballoc/base/message.c
bench_gpu_memory_bench_CPPFLAGS = $(CORE_CPPFLAGS)
bench_gpu_memory_bench_LDADD = libompalloc.la -lm

# On a GPU if there is one, and otherwise on the stand-ins.
bench-gpu: bench/gpu-memory-bench$(EXEEXT) tools/ompalloc$(EXEEXT) stand-ins
	@if tools/ompalloc info | grep -qE '^(cuda|hsa):0'; then bench/gpu-memory-bench; else \
	    for driver in cuda hsa; do \
	        test ! -d tests/stand_in/$$driver || TEST_GPU_DRIVER=$$driver STAND_IN_MAY_KEEP=all \
	            STAND_IN_ALIGNMENT=2M LD_LIBRARY_PATH=tests/stand_in/$$driver \
	            bench/gpu-memory-bench || exit; \
	    done; fi
else
bench-gpu:
	@echo "# The GPU memory benchmark is left out: configure found no cuda.h"
endif
.PHONY: bench-gpu
