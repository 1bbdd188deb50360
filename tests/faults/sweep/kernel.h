/* A kernel with the four nodes of tests/command/two-sockets.xml and a pool of huge pages, as far as
 * ompalloc's calls can tell. The pages are ordinary ones. */
#ifndef TESTS_FAULTS_KERNEL_H
#define TESTS_FAULTS_KERNEL_H

#include <stdbool.h>

/* False if the call is not about nodes. */
bool answer_system_call(long number, const long *arguments, long *result);

bool is_hidden_file(const char *path);
int ordinary_map_flags(int flags);

#endif
