/* The part of the C and C++ libraries that kernels have. A program's own definitions win. */
#ifndef OA_DEVICERTL_LIBC_LIBC_H
#define OA_DEVICERTL_LIBC_LIBC_H

#include "arch/arch.h"

void *malloc(size_t size);
void *aligned_alloc(size_t alignment, size_t size);
void free(void *block);
int printf(const char *format, ...);

#endif
