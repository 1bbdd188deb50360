/* The subcommands of ompalloc. Each takes the arguments from its own name on. */
#ifndef OA_TOOLS_COMMAND_H
#define OA_TOOLS_COMMAND_H

/* The last three are as env and the shells have them. */
enum { EXIT_USAGE = 2, EXIT_OWN_FAULT = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

int command_flags(int argc, char **argv);
int command_info(int argc, char **argv);
int command_report(int argc, char **argv);
int command_run(int argc, char **argv);
int command_tune(int argc, char **argv);

/* NULL if this build can make reports, or else why not. */
const char *report_absence(void);

/* Says what is wrong, given getopt_long's ':' or '?', and returns EXIT_USAGE. */
int refuse_option(int result, char **argv);

#endif
