/* ompalloc run: preloads the libraries and becomes the program, so that arguments, signals and the
 * exit status need no passing on. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "allocator/notation.h"
#include "command.h"
#include "environment.h"
#include "plan/locate.h"
#include "plan/rules.h"

static const char usage[] =
    "Usage: ompalloc run [OPTION]... [--] PROGRAM [ARGUMENT]...\n"
    "Runs PROGRAM with its OpenMP allocators and offload runtime replaced by ompalloc.\n"
    "\n"
    "  --plan FILE          place arrays as 'ompalloc tune' has planned\n"
    "  --place RULE         add one rule by hand, as in solver.c:41=high_bw\n"
    "  --report             at exit, print where the memory went, and what to change\n"
    "  --report=FILE.json   save that instead, for 'ompalloc report'; each MPI rank gets a file\n"
    "  --check[=abort]      name the lines of double frees, frees through the wrong allocator,\n"
    "                       writes past the end of a block, and wrong maps on host devices; with\n"
    "                       abort, stop at the first\n"
    "  --map FROM=TO        redirect a predefined allocator, as in high_bw=large_cap\n"
    "  --limit SPACE=SIZE   cap the live bytes in a memory space, as in high_bw=16G or 25%\n"
    "  --malloc ALLOCATOR   also place malloc, new and Fortran's allocate. ALLOCATOR is a name\n"
    "                       such as high_bw or large_cap, or any value of OMP_ALLOCATOR\n"
    "  --min-size SIZE      place only blocks of at least SIZE, such as 64K or 1MiB\n"
    "  --no-offload         keep the libomptarget that PROGRAM was linked with\n";

static bool check_plan(const struct run_settings *settings)
{
    if (!settings->plan && !settings->places)
        return true;
    if (plan_absence()) {
        oa_warn("run: %s", plan_absence());
        return false;
    }
    static struct oa_plan_table table;
    return (!settings->places || read_places(&table, "run: --place", settings->places)) &&
           (!settings->plan || read_plan_file(&table, settings->plan));
}

static bool check_settings(const struct run_settings *settings)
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
        return check_watching("run", &settings->watching) && check_plan(settings);
    return false;
}

int command_run(int argc, char **argv)
{
    /* --locate is for the library alone. */
    static const struct option options[] = {
        {"check", optional_argument, NULL, 'c'},  {"help", no_argument, NULL, 'h'},
        {"limit", required_argument, NULL, 'l'},  {"map", required_argument, NULL, 'p'},
        {"locate", required_argument, NULL, 'L'}, {"plan", required_argument, NULL, 'P'},
        {"place", required_argument, NULL, 'R'},  {"report", optional_argument, NULL, 'r'},
        {"malloc", required_argument, NULL, 'm'}, {"min-size", required_argument, NULL, 's'},
        {"no-offload", no_argument, NULL, 'n'},   {0}};
    static struct run_settings settings;
    struct watching *watching = &settings.watching;
    for (int option; (option = getopt_long(argc, argv, "+:h", options, NULL)) != -1;) {
        if (option == 'h')
            return fputs(usage, stdout) < 0;
        if (option == 'L')
            return complete_plan_table((int)strtol(optarg, NULL, 10)) ? EXIT_SUCCESS : EXIT_FAILURE;
        if (option == 'P')
            settings.plan = optarg;
        else if (option == 'n')
            settings.keeps_offload = true;
        else if (option == 'm' || option == 's')
            *(option == 'm' ? &settings.allocator : &settings.min_size) = optarg;
        else if (option == 'c' || option == 'r')
            *(option == 'c' ? &watching->check : &watching->report) = optarg ? optarg : "";
        else if (option != 'l' && option != 'p' && option != 'R')
            return refuse_option(option, argv);
        else if (!add_override(option == 'l'   ? &watching->limits
                               : option == 'p' ? &watching->maps
                                               : &settings.places,
                               optarg))
            return EXIT_OWN_FAULT;
    }
    if (!check_settings(&settings))
        return EXIT_USAGE;
    if (optind == argc) {
        oa_warn("run: no program is given; try 'ompalloc run --help'");
        return EXIT_USAGE;
    }
    return become_program(&settings, argv + optind);
}
