/* Files that ompalloc writes at a path which the user gave. A slip of the hand may name a program's
 * input, so a file is replaced only if it is empty or an earlier output of the same kind.
 *
 * A kind is known by its signature, the text that each such file begins with. White space does not
 * count, and one '*' may stand for any text: "<html>*madebyompalloc". Nothing here calls malloc. */
#ifndef OA_BASE_OUTPUT_H
#define OA_BASE_OUTPUT_H

#include <stdbool.h>

/* Such as a pipe or /dev/stdout, which is added to and never replaced. */
bool oa_output_is_stream(const char *path);

/* Whether an open file is empty or has the signature within its first 4 KiB. */
bool oa_output_is_own(int file, const char *signature);

/* Gives a descriptor of the new or emptied file, or of the stream. Otherwise gives -1 with errno
 * set, to EEXIST if the file is someone else's. */
int oa_output_open(const char *path, const char *signature);

/* Like strerror, but with the meaning of EEXIST above, and safe inside malloc. */
const char *oa_output_error_text(int error);

#endif
