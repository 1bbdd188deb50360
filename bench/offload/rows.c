/* The offload benchmark: its peer, its rows and their targets. */
#include "../driver/suite.h"

enum { OURS = 1 << 0, LLVM = 1 << 1 };

static const struct peer peers[] = {
    {"ompalloc", BENCH_LIBRARY, NULL, "", OURS},
    {"llvm", "libomptarget.so.22.1", NULL, "", LLVM},
};

/* clang-format off */
#define FASTER(factor) {TARGET_FASTER, factor, LLVM}
#define COMPARE {TARGET_COMPARE, 0, LLVM}
/* The figure is the time per operation of all threads together. */
#define SCALES {TARGET_BASELINE, 1 / 1.6, OURS}

static const struct row rows[] = {
    {"empty", "an empty region", "ns", "empty", LLVM, {FASTER(5)}, NULL},
    {"present", "a region with 8 present arrays", "ns", "present", LLVM, {FASTER(5)}, NULL},
    {"enter-exit", "enter and exit data of 64 B", "ns", "enter-exit", LLVM, {FASTER(5)}, NULL},
    {"alloc", "omp_target_alloc and free of 64 B", "ns", "alloc", LLVM, {FASTER(5)}, NULL},
    {"lookup", "among 10,000 mappings", "ns", "lookup count=10000", LLVM, {FASTER(3)}, NULL},
    {"lookup-many", "among 1,000,000 mappings", "ns", "lookup count=1000000",
     LLVM, {FASTER(3)}, NULL},
    {"present-2", "2 threads, each with its 8 arrays", "ns", "present threads=2",
     LLVM, {SCALES, COMPARE}, "present"},
    {"enter-exit-2", "2 threads, each with its 64 B", "ns", "enter-exit threads=2",
     LLVM, {SCALES, COMPARE}, "enter-exit"},
    {"deep-copy", "by a mapper, per element of 8,000", "ns", "deep-copy count=8000",
     LLVM, {FASTER(100), {TARGET_BASELINE, 2, OURS}}, "deep-copy count=250"},
    {"resident", "memory per 64 B mapping, with its copy", "B", "resident count=1000000",
     LLVM, {{TARGET_AT_MOST, 200, OURS}, COMPARE}, NULL},
    {"large", "a region that maps 1 MiB both ways", "ns", "large count=1048576",
     LLVM, {COMPARE}, NULL},
};
/* clang-format on */

int main(int argc, char **argv)
{
    const struct suite suite = {.worker = BENCH_WORKER,
                                .peers = peers,
                                .peer_count = sizeof peers / sizeof *peers,
                                .rows = rows,
                                .row_count = sizeof rows / sizeof *rows};
    return run_suite(&suite, argc, argv);
}
