/* The host allocator benchmark: its peers, its rows and their targets. */
#include "../driver/suite.h"

enum {
    OURS = 1 << 0,
    LIBGOMP = 1 << 1,
    LIBOMP = 1 << 2,
    JEMALLOC = 1 << 3,
    MIMALLOC = 1 << 4,
    MEMKIND = 1 << 5,
    RUNTIMES = LIBGOMP | LIBOMP,
    MALLOCS = JEMALLOC | MIMALLOC,
    GENERAL = RUNTIMES | MALLOCS
};

/* ompalloc has a runtime behind it, as in a real program, since that holds the default allocator.
 */
static const struct peer peers[] = {
    {"ompalloc", BENCH_LIBRARY, "libgomp.so.1", "interface=omp", OURS},
    {"libgomp", "libgomp.so.1", NULL, "interface=omp", LIBGOMP},
    {"libomp", "libomp.so.5", NULL, "interface=omp", LIBOMP},
    {"jemalloc", "libjemalloc.so.2", NULL, "interface=malloc", JEMALLOC},
    {"mimalloc", "libmimalloc.so.2", NULL, "interface=malloc", MIMALLOC},
    {"memkind", "libmemkind.so.0", NULL, "interface=memkind", MEMKIND},
};

#define CHURN "churn smallest=16 largest=528"
#define PAIR "pair smallest=64 largest=64"

/* clang-format off */
#define FASTER(factor) {TARGET_FASTER, factor, RUNTIMES}
#define NEAR_MALLOC {TARGET_WITHIN, 1.1, MALLOCS}
#define FLAT {TARGET_BASELINE, 1.25, OURS}
#define NEAR_DEFAULT {TARGET_BASELINE, 1.3, OURS}
#define COMPARE(groups) {TARGET_COMPARE, 0, groups}

static const struct row rows[] = {
    {"pair", "allocate and free 64 B", "ns", PAIR,
     GENERAL, {FASTER(1.8), NEAR_MALLOC}, NULL},
    {"churn", "random churn, 16-528 B", "ns", CHURN,
     GENERAL, {FASTER(2), NEAR_MALLOC}, NULL},
    {"churn-2", "the same, 2 threads", "ns", CHURN " threads=2",
     GENERAL, {FASTER(2), NEAR_MALLOC}, NULL},
    {"aligned", "churn with alignment 256", "ns", CHURN " alignment=256",
     GENERAL, {FASTER(2), COMPARE(MALLOCS)}, NULL},
    {"aligned-2", "the same, 2 threads", "ns", CHURN " alignment=256 threads=2",
     GENERAL, {FASTER(2), COMPARE(MALLOCS)}, NULL},
    {"nearest", "churn with partition=nearest", "ns", CHURN " nearest=1",
     RUNTIMES, {FASTER(2), NEAR_DEFAULT}, CHURN},
    {"nearest-2", "the same, 2 threads", "ns", CHURN " nearest=1 threads=2",
     RUNTIMES, {FASTER(2)}, NULL},
    {"pool-2", "churn in one shared pool, 2 threads", "ns", CHURN " pool_size=67108864 threads=2",
     RUNTIMES, {FASTER(2.5)}, NULL},
    {"pinned", "pinned churn, 64 B-4 KiB", "ns", "churn smallest=64 largest=4096 pinned=1",
     RUNTIMES, {{TARGET_FASTER, 8, LIBGOMP}}, NULL},
    {"handoff", "one thread allocates, another frees", "ns", "handoff smallest=16 largest=528",
     GENERAL, {FASTER(1.5), COMPARE(MALLOCS)}, NULL},
    {"medium", "churn of 4-260 KiB", "ns",
     "churn smallest=4096 largest=266240 live=256 warm_up=200",
     GENERAL, {FASTER(1), COMPARE(MALLOCS)}, NULL},
    {"scratch", "32-48 MiB arrays, touched and freed", "us",
     "scratch smallest=33554432 largest=50331648 warm_up=70",
     GENERAL, {FASTER(3), COMPARE(MALLOCS)}, NULL},
    {"resident", "resident memory per live 32 B block", "B", "resident smallest=32 live=2000000",
     GENERAL, {{TARGET_AT_MOST, 34, OURS}}, NULL},

    {"many-blocks", "churn with 10x the live blocks", "ns", CHURN " live=10000",
     GENERAL, {FLAT}, CHURN},
    {"many-one", "churn in one of 10,000 allocators", "ns", CHURN " allocators=10000",
     RUNTIMES, {FLAT}, CHURN " allocators=1"},
    {"many-cycle", "64 B from 10,000 allocators in turn", "ns",
     "cycle smallest=64 allocators=10000",
     RUNTIMES, {FLAT}, "cycle smallest=64 allocators=1"},
    {"many-unused", "100,000 unused allocators, resident", "MiB", "unused live=100000",
     RUNTIMES, {{TARGET_AT_MOST, 200, OURS}}, NULL},

    {"placed-pair", "allocate and free 64 B of high_bw", "ns", PAIR " high_bw=1",
     MEMKIND, {NEAR_DEFAULT, {TARGET_FASTER, 3, MEMKIND}}, PAIR},
    {"placed-churn", "churn in high_bw memory", "ns", CHURN " high_bw=1",
     MEMKIND, {NEAR_DEFAULT, {TARGET_FASTER, 3, MEMKIND}}, CHURN},
    {"start", "a process that allocates one block", "ms", "start",
     RUNTIMES, {{TARGET_EXCESS, 1, LIBGOMP}}, NULL},

    {"report", "churn under --report", "ns", CHURN " report=1",
     0, {{TARGET_BASELINE, 2, OURS}}, CHURN},
    {"report-2", "the same, 2 threads", "ns", CHURN " report=1 threads=2",
     0, {{TARGET_BASELINE, 2, OURS}}, CHURN " threads=2"},

    {"null", "64 B from omp_null_allocator", "ns", PAIR " null=1",
     RUNTIMES, {COMPARE(RUNTIMES)}, NULL},
    {"batch", "allocate 10,000 blocks, then free them", "ns",
     "batch smallest=16 largest=528 live=10000",
     GENERAL, {COMPARE(RUNTIMES), COMPARE(MALLOCS)}, NULL},
    {"calloc", "churn of zeroed blocks, 16-528 B", "ns", "calloc smallest=16 largest=528",
     GENERAL, {COMPARE(RUNTIMES), COMPARE(MALLOCS)}, NULL},
    {"realloc", "grow by halves from 16 B to 1 MiB", "ns", "realloc smallest=16 largest=1048576",
     GENERAL, {COMPARE(RUNTIMES), COMPARE(MALLOCS)}, NULL},
    {"create", "create an allocator, use it, destroy it", "ns", "create smallest=64 alignment=64",
     RUNTIMES, {COMPARE(RUNTIMES)}, NULL},
};
/* clang-format on */

int main(int argc, char **argv)
{
    const struct suite suite = {BENCH_WORKER, peers, sizeof peers / sizeof *peers, rows,
                                sizeof rows / sizeof *rows};
    return run_suite(&suite, argc, argv);
}
