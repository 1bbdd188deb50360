/* Copies made with the GPU's driver alone, as the yardstick. */
#ifndef BENCH_OFFLOAD_COPIES_DRIVER_H
#define BENCH_OFFLOAD_COPIES_DRIVER_H

#include <stddef.h>

/* DEVICE is a block of the GPU's memory. Both calls end the program if they fail. */
void start_driver(void *device);

/* Between that block and the driver's pinned memory, and done when it returns. */
void copy_with_driver(void *to, const void *from, size_t size);

#endif
