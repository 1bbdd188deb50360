/* The host allocator benchmark: its peers, its rows and their targets. */
#include "../driver/suite.h"

enum {
    OURS = 1 << 0,
    LIBGOMP = 1 << 1,
    LIBOMP = 1 << 2,
    JEMALLOC = 1 << 3,
    MIMALLOC = 1 << 4,
    TCMALLOC = 1 << 5,
    GLIBC = 1 << 6,
    MEMKIND = 1 << 7,
    OUR_MALLOC = 1 << 8,
    RUNTIMES = LIBGOMP | LIBOMP,
    MALLOCS = JEMALLOC | MIMALLOC | TCMALLOC,
    GENERAL = RUNTIMES | MALLOCS,
    AS_MALLOC = OUR_MALLOC | MALLOCS | GLIBC
};

/* ompalloc has a runtime behind it, as in a real program, since that holds the default allocator.
 */
static const struct peer peers[] = {
    {"ompalloc", BENCH_LIBRARY, "libgomp.so.1", "interface=omp", OURS},
    {"libgomp", "libgomp.so.1", NULL, "interface=omp", LIBGOMP},
    {"libomp", "libomp.so.5", NULL, "interface=omp", LIBOMP},
    {"jemalloc", "libjemalloc.so.2", NULL, "interface=malloc", JEMALLOC},
    {"mimalloc", "libmimalloc.so.2", NULL, "interface=malloc", MIMALLOC},
    {"tcmalloc", "libtcmalloc_minimal.so.4", NULL, "interface=malloc", TCMALLOC},
    {"glibc", "libc.so.6", NULL, "interface=malloc", GLIBC},
    {"memkind", "libmemkind.so.0", NULL, "interface=memkind", MEMKIND},
};

static const struct peer our_malloc = {"ompalloc", BENCH_MALLOC_LIBRARY, NULL, "interface=malloc",
                                       OUR_MALLOC};

#define CHURN "churn smallest=16 largest=528"
#define PAIR "pair smallest=64 largest=64"
#define TREES "trees smallest=32"
#define STRINGS "strings smallest=8 largest=512"
#define MEDIUM " smallest=4096 largest=266240 live=256 warm_up=200"
#define LARGE "first-byte smallest=266240 largest=8388608 live=64 warm_up=100"
#define HANDOFF "handoff smallest=16 largest=528"
#define PHASES "phases smallest=48 largest=2097152"

/* clang-format off */
#define FASTER(factor) {TARGET_FASTER, factor, RUNTIMES}
#define OF_MALLOC(factor) {TARGET_WITHIN, factor, MALLOCS}
#define NEAR_MALLOC OF_MALLOC(1.15)
#define NEAR_GLIBC {TARGET_WITHIN, 1.05, GLIBC}
#define FLAT {TARGET_BASELINE, 1.25, OURS}
#define NEAR_DEFAULT {TARGET_BASELINE, 1.3, OURS}
#define COMPARE(groups) {TARGET_COMPARE, 0, groups}

static const struct row rows[] = {
    {"pair", "allocate and free 64 B", "ns", PAIR,
     GENERAL, {FASTER(1.8), NEAR_MALLOC}, NULL},
    {"pair-instructions", "inside the library", "instructions", PAIR " instructions=1",
     GENERAL, {{0}}, NULL},
    {"pair-stores", "inside the library", "stores", PAIR " stores=1",
     GENERAL, {{0}}, NULL},
    {"churn", "random churn, 16-528 B", "ns", CHURN,
     GENERAL, {FASTER(2.5), NEAR_MALLOC}, NULL},
    {"churn-2", "the same, 2 threads", "ns", CHURN " threads=2",
     GENERAL, {FASTER(2), NEAR_MALLOC}, NULL},
    {"aligned", "churn with alignment 256", "ns", CHURN " alignment=256",
     GENERAL, {FASTER(2.5), COMPARE(MALLOCS)}, NULL},
    {"aligned-2", "the same, 2 threads", "ns", CHURN " alignment=256 threads=2",
     GENERAL, {FASTER(2), COMPARE(MALLOCS)}, NULL},
    {"nearest", "churn with partition=nearest", "ns", CHURN " nearest=1",
     RUNTIMES, {FASTER(2.5), NEAR_DEFAULT}, CHURN},
    {"nearest-2", "the same, 2 threads", "ns", CHURN " nearest=1 threads=2",
     RUNTIMES, {FASTER(2)}, NULL},
    {"pool-2", "churn in one shared pool, 2 threads", "ns", CHURN " pool_size=67108864 threads=2",
     RUNTIMES, {FASTER(3)}, NULL},
    {"pinned", "pinned churn, 64 B-4 KiB", "ns", "churn smallest=64 largest=4096 pinned=1",
     RUNTIMES, {{TARGET_FASTER, 10, LIBGOMP}}, NULL},
    {"handoff", "one thread allocates, another frees", "ns", HANDOFF,
     GENERAL, {FASTER(1.5), COMPARE(MALLOCS)}, NULL},
    {"medium", "churn of 4-260 KiB, first byte written", "ns", "first-byte" MEDIUM,
     GENERAL, {FASTER(1), OF_MALLOC(1.5)}, NULL},
    {"medium-ends", "the same, last byte too", "ns", "churn" MEDIUM,
     GENERAL, {FASTER(1), COMPARE(MALLOCS)}, NULL},
    {"large", "churn of 260 KiB-8 MiB, first byte written", "ns", LARGE,
     GENERAL, {FASTER(1), COMPARE(MALLOCS)}, NULL},
    {"scratch", "32-48 MiB arrays, touched and freed", "us",
     "scratch smallest=33554432 largest=50331648 warm_up=70",
     GENERAL, {FASTER(3), COMPARE(MALLOCS)}, NULL},
    {"phases", "resident after phases of 200 MiB", "MiB", PHASES,
     GENERAL, {{TARGET_WITHIN, 1, JEMALLOC}}, NULL},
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
     GENERAL, {COMPARE(RUNTIMES), NEAR_MALLOC}, NULL},
    {"batch", "allocate 10,000 blocks, then free them", "ns",
     "batch smallest=16 largest=528 live=10000",
     GENERAL, {COMPARE(RUNTIMES), NEAR_MALLOC}, NULL},
    {"trees", "build and free 65,535 nodes of 32 B", "ns", TREES,
     GENERAL, {COMPARE(RUNTIMES), NEAR_MALLOC}, NULL},
    {"strings", "1,000 grow in turn, by 8 B to 512 B", "ns", STRINGS,
     GENERAL, {COMPARE(RUNTIMES), OF_MALLOC(1.5)}, NULL},
    {"calloc", "churn of zeroed blocks, 16-528 B", "ns", "calloc smallest=16 largest=528",
     GENERAL, {COMPARE(RUNTIMES), COMPARE(MALLOCS)}, NULL},
    {"realloc", "grow by halves from 16 B to 1 MiB", "ns", "realloc smallest=16 largest=1048576",
     GENERAL, {FASTER(1), COMPARE(MALLOCS)}, NULL},
    {"create", "create an allocator, use it, destroy it", "ns", "create smallest=64 alignment=64",
     RUNTIMES, {{TARGET_WITHIN, 3, LIBGOMP}}, NULL},

    {"malloc-pair", "malloc and free 64 B", "ns", PAIR,
     AS_MALLOC, {NEAR_MALLOC, NEAR_GLIBC}, NULL},
    {"malloc-instructions", "of that pair", "instructions", PAIR " instructions=1",
     AS_MALLOC, {{0}}, NULL},
    {"malloc-stores", "of that pair", "stores", PAIR " stores=1",
     AS_MALLOC, {{0}}, NULL},
    {"malloc-churn", "random churn, 16-528 B", "ns", CHURN,
     AS_MALLOC, {NEAR_MALLOC, NEAR_GLIBC}, NULL},
    {"malloc-churn-2", "the same, 2 threads", "ns", CHURN " threads=2",
     AS_MALLOC, {NEAR_MALLOC, NEAR_GLIBC}, NULL},
    {"malloc-high-bw", "churn under --malloc high_bw", "ns", CHURN " high_bw=1",
     OUR_MALLOC, {{TARGET_BASELINE, 1.2, OURS}}, CHURN},
    {"malloc-handoff", "one thread allocates, another frees", "ns", HANDOFF,
     AS_MALLOC, {COMPARE(MALLOCS), NEAR_GLIBC}, NULL},
    {"malloc-trees", "build and free trees", "ns", TREES,
     AS_MALLOC, {NEAR_MALLOC, NEAR_GLIBC}, NULL},
    {"malloc-strings", "strings that grow in turn", "ns", STRINGS,
     AS_MALLOC, {OF_MALLOC(1.5), NEAR_GLIBC}, NULL},
    {"malloc-medium", "churn of 4-260 KiB", "ns", "first-byte" MEDIUM,
     AS_MALLOC, {OF_MALLOC(1.5), NEAR_GLIBC}, NULL},
    {"malloc-large", "churn of 260 KiB-8 MiB", "ns", LARGE,
     AS_MALLOC, {COMPARE(MALLOCS), NEAR_GLIBC}, NULL},
    {"malloc-phases", "resident after phases of 200 MiB", "MiB", PHASES,
     AS_MALLOC, {{TARGET_WITHIN, 1, JEMALLOC}}, NULL},
};
/* clang-format on */

int main(int argc, char **argv)
{
    const struct suite suite = {.worker = BENCH_WORKER,
                                .peers = peers,
                                .peer_count = sizeof peers / sizeof *peers,
                                .rows = rows,
                                .row_count = sizeof rows / sizeof *rows,
                                .second_library = &our_malloc};
    return run_suite(&suite, argc, argv);
}
