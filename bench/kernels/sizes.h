/* What the host's code and the plain kernels agree on. */
#ifndef BENCH_KERNELS_SIZES_H
#define BENCH_KERNELS_SIZES_H

#define SCALAR 0.4

enum { BLOCK = 256 };

#endif
