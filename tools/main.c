#include "config.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/message.h"
#include "command.h"

static const char usage[] =
    "Usage: ompalloc COMMAND [OPTION]...\n"
    "\n"
    "  run PROGRAM [ARGUMENT]...   run a program with its OpenMP allocators replaced by ompalloc\n"
    "  tune PROGRAM [ARGUMENT]...  run it once, and plan which of its arrays go to which memory\n"
    "  report FILE.json...         print, merge or draw the reports that runs have saved\n"
    "  info [FILE.xml]             show what each memory space means on a machine\n"
    "  flags ARCH                  print the flags that build an OpenMP program for a GPU\n"
    "\n"
    "  --help, --version           'ompalloc COMMAND --help' lists a command's options\n";

int refuse_option(int result, char **argv)
{
    char letter[] = {'-', (char)optopt, '\0'};
    const char *option = result == '?' && optopt != 0 ? letter : argv[optind - 1];
    oa_warn("%s: '%s' %s; try 'ompalloc %s --help'", argv[0], option,
            result == ':' ? "needs a value" : "is not an option", argv[0]);
    return EXIT_USAGE;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        (void)fputs(usage, stderr);
        return EXIT_USAGE;
    }
    const char *command = argv[1];
    if (strcmp(command, "run") == 0)
        return command_run(argc - 1, argv + 1);
    if (strcmp(command, "tune") == 0)
        return command_tune(argc - 1, argv + 1);
    if (strcmp(command, "report") == 0)
        return command_report(argc - 1, argv + 1);
    if (strcmp(command, "info") == 0)
        return command_info(argc - 1, argv + 1);
    if (strcmp(command, "flags") == 0)
        return command_flags(argc - 1, argv + 1);
    if (strcmp(command, "--version") == 0)
        return puts(PACKAGE_STRING) < 0;
    if (strcmp(command, "--help") == 0 || strcmp(command, "-h") == 0 ||
        strcmp(command, "help") == 0)
        return fputs(usage, stdout) < 0;
    oa_warn("'%s' is not a command; try 'ompalloc --help'", command);
    return EXIT_USAGE;
}
