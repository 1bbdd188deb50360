/* ompalloc flags: what clang 22 and flang 22 need to build a program with target regions.
 *
 * Each flag is one word that occurs once, because CMake drops a word that has come before. */
#include <ctype.h>
#include <getopt.h>
#include <glob.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/bits.h"
#include "base/message.h"
#include "command.h"
#include "gpu/gpu.h"
#include "libraries.h"

static const char usage[] =
    "Usage: ompalloc flags [--fortran] [--compile] ARCH...\n"
    "Prints the flags that compile and link an OpenMP program with target regions:\n"
    "\n"
    "  clang-22 -O2 program.c $(ompalloc flags sm_90)\n"
    "  flang-22 -O2 program.f90 $(ompalloc flags --fortran host)\n"
    "\n"
    "ARCH is one of these. Several GPUs may be given if they are of one vendor.\n"
    "  sm_70 or later    NVIDIA's GPUs, such as sm_90\n"
    "  gfx900 or later   AMD's GPUs, such as gfx90a or gfx942:xnack+\n"
    "  host              host devices: the CPU, with memory of its own\n"
    "  native            this machine's GPUs, or host if it has none\n"
    "\n"
    "  --fortran         for flang 22, and not for clang 22\n"
    "  --compile         leave out what only the linker needs\n";

enum { MOST_ARCHES = 32 };

static const struct vendor {
    const char *pattern;
    const char *folder; /* of its libompdevice.a, and for a GPU its triple */
} vendors[] = {
    {"^sm_([7-9]|1[0-9])[0-9][af]?$", "nvptx64-nvidia-cuda"},
    {"^gfx(9|1[0-9])[0-9][0-9a-f](:(xnack|sramecc)[-+])*$", "amdgcn-amd-amdhsa"},
    {"^host$", "host"},
};
static const struct vendor *const nvidia = &vendors[0], *const amd = &vendors[1],
                                  *const host = &vendors[2];

struct choice {
    const struct vendor *vendor;
    const char *arches[MOST_ARCHES];
    size_t count;
    bool is_fortran, only_compiles;
};

/* ---- Choosing ---- */

static const struct vendor *vendor_of(const char *arch)
{
    for (size_t i = 0; i < OA_COUNT(vendors); i++) {
        regex_t pattern;
        if (regcomp(&pattern, vendors[i].pattern, REG_EXTENDED | REG_NOSUB) != 0)
            continue;
        bool matches = regexec(&pattern, arch, 0, NULL, 0) == 0;
        regfree(&pattern);
        if (matches)
            return &vendors[i];
    }
    return NULL;
}

static bool add_arch(struct choice *choice, const char *arch)
{
    for (size_t i = 0; i < choice->count; i++)
        if (strcmp(choice->arches[i], arch) == 0)
            return true;
    const struct vendor *vendor = vendor_of(arch);
    if (!vendor)
        oa_warn("flags: '%.40s' is not an architecture that ompalloc supports: give host, native, "
                "sm_70 or later, such as sm_90, or gfx900 or later, such as gfx942",
                arch);
    else if (choice->vendor && choice->vendor != vendor)
        oa_warn("flags: %s and %s are of two vendors, which need a build each", choice->arches[0],
                arch);
    else if (choice->count == MOST_ARCHES)
        oa_warn("flags: at most %d GPUs may be given", MOST_ARCHES);
    else {
        choice->vendor = vendor;
        choice->arches[choice->count++] = arch;
        return true;
    }
    return false;
}

static bool add_native(struct choice *choice)
{
    bool has_gpu = false;
    for (enum oa_gpu_driver driver = OA_GPU_CUDA; driver <= OA_GPU_HSA; driver++)
        for (int i = 0; i < oa_driver_gpu_count(driver); i++) {
            if (!add_arch(choice, oa_driver_gpu(driver, i)->architecture))
                return false;
            has_gpu = true;
        }
    if (has_gpu)
        return true;
    oa_warn("flags: this machine has no GPU, so native means host");
    return add_arch(choice, "host");
}

static bool add_word(struct choice *choice, char *word)
{
    for (char *letter = word; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return strcmp(word, "native") == 0 ? add_native(choice) : add_arch(choice, word);
}

/* ---- Finding the files ---- */

struct paths {
    char offload[PATH_MAX], library[PATH_MAX], device[PATH_MAX]; /* folders */
    char mathematics[PATH_MAX];                                  /* the vendor's, or empty */
};

static bool find_folder(const char *name, char folder[static PATH_MAX])
{
    if (!find_library(name, folder)) {
        oa_warn("flags: cannot find %s in %s%s", name, LIBDIR,
                strstr(name, ".a") ? "; it is built only if configure finds clang 22 and its "
                                     "LLVM tools"
                                   : "");
        return false;
    }
    *strrchr(folder, '/') = '\0';
    return true;
}

/* A folder in VARIABLE rules out the usual PLACES, which are a pattern. */
static void find_vendors_file(const char *variable, const char *places, const char *file,
                              char path[static PATH_MAX])
{
    const char *given = getenv(variable);
    bool is_given = given && *given;
    char wanted[PATH_MAX];
    glob_t found;
    (void)snprintf(wanted, sizeof wanted, "%s/%s", is_given ? given : places, file);
    if (!is_given && glob(wanted, GLOB_BRACE, NULL, &found) == 0) {
        (void)snprintf(wanted, sizeof wanted, "%s", found.gl_pathv[0]);
        globfree(&found);
    }
    if (!realpath(wanted, path))
        *path = '\0';
}

/* clang links NVIDIA's library itself. */
static void find_mathematics(const struct choice *choice, char path[static PATH_MAX])
{
    if (choice->vendor == amd)
        find_vendors_file("ROCM_PATH",
                          "{/opt/rocm,/usr/lib/*-linux-gnu,/usr/lib{,64},"
                          "/usr/lib/llvm-*/lib/clang/*,/usr/lib64/rocm/llvm/lib/clang/*}",
                          "amdgcn/bitcode/ocml.bc", path);
    else if (choice->vendor == nvidia && choice->is_fortran)
        find_vendors_file("CUDA_HOME", "{/usr/local/cuda{,-*},/opt/cuda,/usr/lib/cuda}",
                          "nvvm/libdevice/libdevice.10.bc", path);
}

/* clang's regions need nothing of ours in a host device's image. */
static bool needs_device_runtime(const struct choice *choice)
{
    return choice->vendor != host || choice->is_fortran;
}

static bool find_paths(const struct choice *choice, struct paths *paths)
{
    char archive[64];
    (void)snprintf(archive, sizeof archive, "ompalloc/%s/libompdevice.a", choice->vendor->folder);
    find_mathematics(choice, paths->mathematics);
    return (!needs_device_runtime(choice) || find_folder(archive, paths->device)) &&
           find_folder(OFFLOAD_LIBRARY, paths->offload) &&
           find_folder(MAIN_LIBRARY, paths->library);
}

/* ---- Printing ---- */

/* As a shell, make and `eval` read it. */
static void print_path(const char *path)
{
    for (; *path; path++)
        if (*path == '\n')
            (void)fputs("'\n'", stdout);
        else
            printf(isalnum((unsigned char)*path) || *path & 0x80 || strchr("/._-+,:@%=", *path)
                       ? "%c"
                       : "\\%c",
                   *path);
}

/* One argument for the linker, or with a TRIPLE for that device's. ccache would move -Wl out of the
 * stretch in which clang does not warn. flang has nothing else, but -Wl splits at commas. */
static void print_for_linker(const struct choice *choice, const char *triple, const char *option,
                             const char *path)
{
    (void)fputs(!choice->is_fortran ? " --for-linker="
                : strchr(path, ',') ? " -Xlinker "
                                    : " -Wl,",
                stdout);
    if (triple)
        printf("--device-linker=%s=", triple);
    (void)fputs(option, stdout);
    print_path(path);
}

static void print_compiler_flags(const struct choice *choice, const char *triple)
{
    /* Under any -Rpass=, clang passes each map clause as it was written, which the runtime needs to
     * tell some strided sections apart. This one matches no pass, and leaves -g alone. flang always
     * passes the clauses. */
    (void)fputs(choice->is_fortran ? "-fopenmp" : "-fopenmp -Rpass=ompalloc-names", stdout);
    if (choice->vendor == host) {
        printf(" -fopenmp-targets=%s", triple);
        return;
    }
    if (!choice->is_fortran)
        (void)fputs(" -foffload-lto", stdout);
    /* Otherwise flang asks NVIDIA's back end for sines and logarithms, which it does not have. */
    if (choice->is_fortran && choice->vendor == nvidia)
        (void)fputs(" -mmlir -math-runtime=precise", stdout);
    /* The compilers want a part of ROCm's device libraries for each GPU, which older ones lack, so
     * the link takes the one part that programs need. ROCm before 6.3 refuses version 6. */
    if (choice->vendor == amd)
        (void)fputs(" -nogpulib -mcode-object-version=5", stdout);
    for (size_t i = 0; i < choice->count; i++)
        printf(" --offload-arch=%s", choice->arches[i]);
}

/* As an input of the link, all of NVIDIA's library would be compiled into each image. This way
 * takes only the functions that fortran.bc calls, and lets the link drop the unused ones. */
static void print_fortran_for_nvidia(const struct choice *choice, const struct paths *paths)
{
    char start[128];
    (void)snprintf(start, sizeof start, "--device-compiler=%s=", nvidia->folder);
    print_for_linker(choice, NULL, start, "-flto");
    print_for_linker(choice, NULL, start, paths->device);
    (void)fputs("/fortran.bc", stdout);
    if (!*paths->mathematics)
        return;
    (void)snprintf(start, sizeof start, "--device-compiler=%s=-Xclang=", nvidia->folder);
    print_for_linker(choice, NULL, start, "-mlink-builtin-bitcode");
    print_for_linker(choice, NULL, start, paths->mathematics);
}

static void print_device_libraries(const struct choice *choice, const char *triple,
                                   const struct paths *paths)
{
    print_for_linker(choice, triple, "-L", paths->device);
    /* For NVIDIA the compiler asks for it. */
    if (choice->vendor == amd || choice->vendor == host)
        print_for_linker(choice, triple, "-lompdevice", "");
    if (choice->vendor == nvidia && choice->is_fortran)
        print_fortran_for_nvidia(choice, paths);
    if (choice->vendor != amd)
        return;
    if (choice->is_fortran) {
        print_for_linker(choice, triple, "", paths->device);
        (void)fputs("/fortran.bc", stdout);
    }
    if (*paths->mathematics) {
        print_for_linker(choice, triple, "--start-lib", "");
        print_for_linker(choice, triple, "", paths->mathematics);
        print_for_linker(choice, triple, "--end-lib", "");
    } else {
        print_for_linker(choice, triple, "--error-handling-script=", paths->device);
        (void)fputs("/explain-undefined", stdout);
    }
}

static void print_linker_flags(const struct choice *choice, const char *triple,
                               const struct paths *paths)
{
    /* With -c, the compiler would warn of each. */
    (void)fputs(choice->is_fortran ? " -Qunused-arguments" : " --start-no-unused-arguments",
                stdout);
    if (needs_device_runtime(choice))
        print_device_libraries(choice, triple, paths);
    const char *const folders[] = {paths->offload, paths->library};
    for (size_t i = 0; i < OA_COUNT(folders); i++) {
        (void)fputs(" -L", stdout);
        print_path(folders[i]);
        /* The same as -rpath, which the driver would also pass to a host device's link, and fail.
         */
        print_for_linker(choice, NULL, "-R", folders[i]);
    }
    /* A kernel's STOP flushes the program's units with it. */
    if (choice->is_fortran && choice->vendor != host) {
        print_for_linker(choice, NULL, "--undefined=_FortranAFlush", "");
        print_for_linker(choice, NULL, "--export-dynamic-symbol=_FortranAFlush", "");
    }
    /* It must stay ahead of the OpenMP runtime, although no object may ask for its symbols. */
    const char *const ahead[] = {"--push-state", "--no-as-needed", "-lompalloc", "--pop-state"};
    for (size_t i = 0; i < OA_COUNT(ahead); i++)
        print_for_linker(choice, NULL, ahead[i], "");
    if (!choice->is_fortran)
        (void)fputs(" --end-no-unused-arguments", stdout);
}

static int print_flags(const struct choice *choice)
{
    static struct paths paths;
    struct utsname system;
    char host_triple[sizeof system.machine + sizeof "-pc-linux-gnu"];
    if (uname(&system) != 0 || !find_paths(choice, &paths))
        return EXIT_FAILURE;
    (void)snprintf(host_triple, sizeof host_triple, "%s-pc-linux-gnu", system.machine);
    const char *triple = choice->vendor == host ? host_triple : choice->vendor->folder;
    print_compiler_flags(choice, triple);
    if (!choice->only_compiles)
        print_linker_flags(choice, triple, &paths);
    return putchar('\n') != EOF && fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

int command_flags(int argc, char **argv)
{
    static const struct option options[] = {{"help", no_argument, NULL, 'h'},
                                            {"fortran", no_argument, NULL, 'f'},
                                            {"compile", no_argument, NULL, 'c'},
                                            {0}};
    struct choice choice = {0};
    for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        if (option != 'f' && option != 'c')
            return option == 'h' ? fputs(usage, stdout) < 0 : refuse_option(option, argv);
        *(option == 'f' ? &choice.is_fortran : &choice.only_compiles) = true;
    }
    for (int i = optind; i < argc; i++)
        for (char *rest = argv[i], *word; (word = strsep(&rest, ",; \t\r\n"));)
            if (*word && !add_word(&choice, word))
                return EXIT_USAGE;
    if (choice.count == 0) {
        oa_warn("flags: name a GPU, such as sm_90 or gfx942, or host; try 'ompalloc flags --help'");
        return EXIT_USAGE;
    }
    return print_flags(&choice);
}
