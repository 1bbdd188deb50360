/* ompalloc run: preloads the libraries and becomes the program, so that arguments, signals and the
 * exit status need no passing on. */
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "allocator/notation.h"
#include "allocator/plan.h"
#include "command.h"
#include "libraries.h"
#include "program.h"

/* As env and the shells have them. */
enum { EXIT_OWN_FAULT = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

static const char usage[] =
    "Usage: ompalloc run [OPTION]... [--] PROGRAM [ARGUMENT]...\n"
    "Runs PROGRAM with its OpenMP allocators and offload runtime replaced by ompalloc.\n"
    "\n"
    "  --malloc ALLOCATOR   also place malloc, new and Fortran's allocate. ALLOCATOR is a name\n"
    "                       such as high_bw or large_cap, or any value of OMP_ALLOCATOR\n"
    "  --min-size SIZE      place only blocks of at least SIZE, such as 64K or 1MiB\n"
    "  --no-offload         keep the libomptarget that PROGRAM was linked with\n";

struct settings {
    const char *allocator, *min_size;
    bool keeps_offload;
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
        return true;
    return false;
}

static bool set_up_environment(const struct settings *settings)
{
    enum oa_provider_choice provider;
    struct oa_complaint unused; /* the library will name a wrong value */
    oa_provider_from_text(getenv("OMPALLOC_PROVIDER"), &provider, &unused);
    /* Preloaded, since a search path would lose to the program's DT_RPATH. */
    if (!settings->keeps_offload && !preload_library(OFFLOAD_LIBRARY))
        return false;
    if (!settings->allocator) {
        bool with_jemalloc =
            provider == OA_PROVIDER_JEMALLOC && library_is_installed(JEMALLOC_LIBRARY);
        return preload_library(MAIN_LIBRARY) &&
               (!with_jemalloc || preload_library(JEMALLOC_LIBRARY));
    }
    if (!library_is_installed(JEMALLOC_LIBRARY)) {
        oa_warn("run: --malloc needs jemalloc, and ompalloc was built without it");
        return false;
    }
    return setenv("OMPALLOC_MALLOC", settings->allocator, 1) == 0 &&
           setenv("OMPALLOC_MALLOC_MIN_SIZE", settings->min_size ? settings->min_size : "0", 1) ==
               0 &&
           setenv("OMPALLOC_PROVIDER", "jemalloc", 0) == 0 && preload_library(MAIN_LIBRARY) &&
           preload_library(JEMALLOC_LIBRARY);
}

int command_run(int argc, char **argv)
{
    static const struct option options[] = {{"help", no_argument, NULL, 'h'},
                                            {"malloc", required_argument, NULL, 'm'},
                                            {"min-size", required_argument, NULL, 's'},
                                            {"no-offload", no_argument, NULL, 'n'},
                                            {0}};
    struct settings settings = {0};
    for (int option; (option = getopt_long(argc, argv, "+:h", options, NULL)) != -1;) {
        if (option == 'h')
            return fputs(usage, stdout) < 0;
        if (option == 'n')
            settings.keeps_offload = true;
        else if (option == 'm' || option == 's')
            *(option == 'm' ? &settings.allocator : &settings.min_size) = optarg;
        else
            return refuse_option(option, argv);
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
    oa_warn("cannot run '%s': %s", program, strerror(cause));
    return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}
