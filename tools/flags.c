/* ompalloc flags: what clang 22 needs to build a program against the device runtime. */
#include <ctype.h>
#include <getopt.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/bits.h"
#include "base/message.h"
#include "command.h"
#include "libraries.h"

static const char usage[] =
    "Usage: ompalloc flags ARCH...\n"
    "Prints the flags with which clang 22 compiles and links an OpenMP program for a GPU:\n"
    "\n"
    "  clang-22 -O2 program.c $(ompalloc flags sm_90)\n"
    "\n"
    "ARCH is NVIDIA's sm_70 or later, or AMD's gfx900 or later, such as gfx90a or gfx942:xnack+.\n"
    "Several may be given if they are of one vendor.\n";

enum { MOST_ARCHES = 32 };

static const struct vendor {
    const char *pattern, *archive, *compile_flags, *link_flags;
} vendors[] = {
    {"^sm_([7-9]|1[0-9])[0-9][af]?$", "ompalloc/nvptx64-nvidia-cuda/libompdevice.a", "", ""},
    /* Otherwise clang wants ROCm's device libraries, and only then asks for the runtime itself. */
    {"^gfx(9|1[0-9])[0-9][0-9a-f](:(xnack|sramecc)[-+])*$",
     "ompalloc/amdgcn-amd-amdhsa/libompdevice.a", " -nogpulib", " -Xoffload-linker -lompdevice"},
};

struct choice {
    const struct vendor *vendor;
    const char *arches[MOST_ARCHES];
    size_t count;
};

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

static bool add_arch(struct choice *choice, char *arch)
{
    for (char *letter = arch; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    const struct vendor *vendor = vendor_of(arch);
    if (!vendor)
        oa_warn("flags: '%.40s' is not a GPU that ompalloc supports: give sm_70 or later, such as "
                "sm_90, or gfx900 or later, such as gfx942",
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

/* As a shell, make and `eval` read it. */
static void print_path(const char *before, const char *path)
{
    (void)fputs(before, stdout);
    for (; *path; path++)
        if (*path == '\n')
            (void)fputs("'\n'", stdout);
        else
            printf(isalnum((unsigned char)*path) || *path & 0x80 || strchr("/._-+,:@%=", *path)
                       ? "%c"
                       : "\\%c",
                   *path);
}

static int print_flags(const struct choice *choice)
{
    char device[PATH_MAX], offload[PATH_MAX], library[PATH_MAX];
    if (!find_folder(choice->vendor->archive, device) || !find_folder(OFFLOAD_LIBRARY, offload) ||
        !find_folder(MAIN_LIBRARY, library))
        return EXIT_FAILURE;
    printf("-fopenmp -foffload-lto%s", choice->vendor->compile_flags);
    for (size_t i = 0; i < choice->count; i++)
        printf(" --offload-arch=%s", choice->arches[i]);
    /* With -c, clang would warn of each of the linker's flags. */
    print_path(" --start-no-unused-arguments -Xoffload-linker -L", device);
    (void)fputs(choice->vendor->link_flags, stdout);
    const char *const folders[] = {offload, library};
    for (size_t i = 0; i < OA_COUNT(folders); i++) {
        print_path(" -L", folders[i]);
        print_path(" -Xlinker -rpath=", folders[i]);
    }
    puts(" -Wl,--push-state,--no-as-needed -lompalloc -Wl,--pop-state --end-no-unused-arguments");
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

int command_flags(int argc, char **argv)
{
    static const struct option options[] = {{"help", no_argument, NULL, 'h'}, {0}};
    int option = getopt_long(argc, argv, ":h", options, NULL);
    if (option != -1)
        return option == 'h' ? fputs(usage, stdout) < 0 : refuse_option(option, argv);
    struct choice choice = {0};
    for (int i = optind; i < argc; i++)
        for (char *rest = argv[i], *arch; (arch = strsep(&rest, ", \t\r\n"));)
            if (*arch && !add_arch(&choice, arch))
                return EXIT_USAGE;
    if (choice.count == 0) {
        oa_warn("flags: name a GPU, such as sm_90 or gfx942; try 'ompalloc flags --help'");
        return EXIT_USAGE;
    }
    return print_flags(&choice);
}
