/* The same kernels without OpenMP, launched through the GPU's driver alone. */
#ifndef BENCH_KERNELS_YARDSTICK_H
#define BENCH_KERNELS_YARDSTICK_H

enum kernel { NOTHING, COPY, MUL, ADD, TRIAD, DOT, KERNELS };

extern const char *const kernel_names[KERNELS];

/* In the GPU's memory. */
struct arrays {
    double *a, *b, *c;
    long count;
};

/* It returns when the kernel has ended. The result is the sum for DOT, and otherwise zero. */
typedef double runner(enum kernel kernel, const struct arrays *arrays);

/* NULL if this driver has no yardstick. Any failure ends the program. */
runner *start_yardstick(const struct arrays *arrays);

#endif
