#include "environment.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "allocator/providers.h"
#include "command.h"
#include "libraries.h"
#include "observe/launch.h"
#include "program.h"

static bool wants_jemalloc(void)
{
    enum oa_provider_choice provider;
    struct oa_complaint unused; /* the library will name a wrong value, or a missing provider */
    oa_provider_from_text(getenv("OMPALLOC_PROVIDER"), &provider, &unused);
    return provider == OA_PROVIDER_JEMALLOC && library_is_installed(JEMALLOC_LIBRARY);
}

static bool set_up_malloc(const struct run_settings *settings)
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
    if (settings->allocator || settings->plan || settings->places)
        return preload_library(MALLOC_LIBRARY);
    /* gcc's AddressSanitizer stops at any preloaded library, lest that have a malloc. */
    return prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
}

/* The path is made absolute, since a script may change its folder before it starts the program. */
static bool set_up_plan(const struct run_settings *settings)
{
    char path[PATH_MAX], run[64];
    oa_run_name(run, sizeof run);
    if (!settings->plan && !settings->places)
        return true;
    return setenv(OA_RUN_VARIABLE, run, 1) == 0 &&
           (!settings->places || setenv("OMPALLOC_PLACE", settings->places, 1) == 0) &&
           (!settings->plan ||
            (realpath(settings->plan, path) && setenv("OMPALLOC_PLAN", path, 1) == 0));
}

/* A sanitizer's runtime calls what the sampler wraps before instrumented code may run. */
static bool is_sanitized_build(void)
{
    extern void __asan_init(void) __attribute__((weak)), __tsan_init(void) __attribute__((weak));
    return __asan_init || __tsan_init;
}

/* The offload library is preloaded, since a search path would lose to the program's DT_RPATH. */
static bool set_up_environment(const struct run_settings *settings)
{
    return (settings->keeps_offload || preload_library(OFFLOAD_LIBRARY)) && set_up_plan(settings) &&
           set_up_watching(&settings->watching) &&
           (!settings->watching.report || is_sanitized_build() ||
            preload_library(SAMPLER_LIBRARY)) &&
           preload_library(MAIN_LIBRARY) && set_up_malloc(settings);
}

int become_program(const struct run_settings *settings, char **arguments)
{
    if (!set_up_environment(settings))
        return EXIT_OWN_FAULT;
    const char *program = arguments[0], *obstacle = why_program_ignores_preload(program);
    if (obstacle)
        oa_warn("'%s' will run without ompalloc: %s", program, obstacle);
    execvp(program, arguments);
    int cause = errno;
    const char *report = settings->watching.report;
    bool means_report = report && report[0] == '\0' && strstr(program, ".json");
    oa_warn("cannot run '%s': %s%s", program, strerror(cause),
            means_report ? "; to save the report, write --report=FILE.json" : "");
    return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}
