/* Running the ompalloc command of this installation, for the work that needs libdw or jansson. The
 * two exchange a file in memory. */
#ifndef OA_OBSERVE_COMMAND_H
#define OA_OBSERVE_COMMAND_H

#include <stdbool.h>
#include <stddef.h>

/* Finds the command, which enters the dynamic loader. The rest is safe in a signal handler. */
void oa_command_prepare(void);
const char *oa_command_path(void);

/* A descriptor of SIZE zeros, or -1 with errno set. */
int oa_command_file(size_t size);

/* Runs "ompalloc SUBCOMMAND OPTION=FILE" to its end. Gives zero or an error number. The command
 * speaks for itself once it runs. */
int oa_command_run(const char *subcommand, const char *option, int file, bool *succeeded);

#endif
