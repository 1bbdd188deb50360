/* ompalloc run: preloads the libraries and becomes the program, so that arguments, signals and the
 * exit status need no passing on. */
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "allocator/notation.h"
#include "allocator/providers.h"
#include "command.h"
#include "libraries.h"
#include "program.h"
#include "watching.h"

/* As env and the shells have them. */
enum { EXIT_OWN_FAULT = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

static const char usage[] =
    "Usage: ompalloc run [OPTION]... [--] PROGRAM [ARGUMENT]...\n"
    "Runs PROGRAM with its OpenMP allocators and offload runtime replaced by ompalloc.\n"
    "\n"
    "  --report             at exit, print where the memory went, and what to change\n"
    "  --report=FILE.json   save that instead, for 'ompalloc report'; each MPI rank gets a file\n"
    "  --check[=abort]      name the lines of double frees, frees through the wrong allocator and\n"
    "                       writes past the end of a block; with abort, stop at the first\n"
    "  --map FROM=TO        redirect a predefined allocator, as in high_bw=large_cap\n"
    "  --limit SPACE=SIZE   cap the live bytes in a memory space, as in high_bw=16G\n"
    "  --malloc ALLOCATOR   also place malloc, new and Fortran's allocate. ALLOCATOR is a name\n"
    "                       such as high_bw or large_cap, or any value of OMP_ALLOCATOR\n"
    "  --min-size SIZE      place only blocks of at least SIZE, such as 64K or 1MiB\n"
    "  --no-offload         keep the libomptarget that PROGRAM was linked with\n";

struct settings {
    const char *allocator, *min_size;
    bool keeps_offload;
    struct watching watching;
};

static bool check_settings(const struct settings *settings)
{
    struct oa_descriptor descriptor;
    struct oa_complaint complaint;
    size_t min_size;
    if (settings->min_size && !settings->allocator)
        oa_warn("run: --min-size needs --malloc");
    else if (settings->allocator &&
             oa_malloc_settings_from_text(settings->allocator, settings->min_size, &descriptor,
                                          &min_size, &complaint) != OA_OK)
        oa_warn("run: %s", complaint.text);
    else
        return check_watching(&settings->watching);
    return false;
}

static bool wants_jemalloc(void)
{
    enum oa_provider_choice provider;
    struct oa_complaint unused; /* the library will name a wrong value, or a missing provider */
    oa_provider_from_text(getenv("OMPALLOC_PROVIDER"), &provider, &unused);
    return provider == OA_PROVIDER_JEMALLOC && library_is_installed(JEMALLOC_LIBRARY);
}

static bool set_up_malloc(const struct settings *settings)
{
    const char *min_size = settings->min_size ? settings->min_size : "0";
    if (settings->allocator && (setenv("OMPALLOC_MALLOC", settings->allocator, 1) != 0 ||
                                setenv("OMPALLOC_MALLOC_MIN_SIZE", min_size, 1) != 0))
        return false;
    /* With a module in LD_AUDIT, glibc lays out thread-local storage before it loads any library,
     * and jemalloc needs more than the usual spare room. A user's own value comes later, and wins.
     */
    if (wants_jemalloc())
        return prepend("GLIBC_TUNABLES", "glibc.rtld.optional_static_tls=8192") &&
               preload_library(JEMALLOC_LIBRARY);
    if (settings->allocator)
        return preload_library(MALLOC_LIBRARY);
    /* gcc's AddressSanitizer stops at any preloaded library, lest that have a malloc. */
    return prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
}

/* The offload library is preloaded, since a search path would lose to the program's DT_RPATH. */
static bool set_up_environment(const struct settings *settings)
{
    return (settings->keeps_offload || preload_library(OFFLOAD_LIBRARY)) &&
           set_up_watching(&settings->watching) && preload_library(MAIN_LIBRARY) &&
           set_up_malloc(settings);
}

int command_run(int argc, char **argv)
{
    static const struct option options[] = {{"check", optional_argument, NULL, 'c'},
                                            {"help", no_argument, NULL, 'h'},
                                            {"limit", required_argument, NULL, 'l'},
                                            {"map", required_argument, NULL, 'p'},
                                            {"report", optional_argument, NULL, 'r'},
                                            {"malloc", required_argument, NULL, 'm'},
                                            {"min-size", required_argument, NULL, 's'},
                                            {"no-offload", no_argument, NULL, 'n'},
                                            {0}};
    static struct settings settings;
    struct watching *watching = &settings.watching;
    for (int option; (option = getopt_long(argc, argv, "+:h", options, NULL)) != -1;) {
        if (option == 'h')
            return fputs(usage, stdout) < 0;
        if (option == 'n')
            settings.keeps_offload = true;
        else if (option == 'm' || option == 's')
            *(option == 'm' ? &settings.allocator : &settings.min_size) = optarg;
        else if (option == 'c' || option == 'r')
            *(option == 'c' ? &watching->check : &watching->report) = optarg ? optarg : "";
        else if (option != 'l' && option != 'p')
            return refuse_option(option, argv);
        else if (!add_override(option == 'l' ? &watching->limits : &watching->maps, optarg))
            return EXIT_OWN_FAULT;
    }
    if (!check_settings(&settings))
        return EXIT_USAGE;
    if (optind == argc) {
        oa_warn("run: no program is given; try 'ompalloc run --help'");
        return EXIT_USAGE;
    }
    if (!set_up_environment(&settings))
        return EXIT_OWN_FAULT;
    const char *program = argv[optind], *obstacle = why_program_ignores_preload(program);
    if (obstacle)
        oa_warn("'%s' will run without ompalloc: %s", program, obstacle);
    execvp(program, argv + optind);
    int cause = errno;
    bool means_report = watching->report && watching->report[0] == '\0' && strstr(program, ".json");
    oa_warn("cannot run '%s': %s%s", program, strerror(cause),
            means_report ? "; to save the report, write --report=FILE.json" : "");
    return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}
