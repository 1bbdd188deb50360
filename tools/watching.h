/* The options of ompalloc run that watch or redirect a program. Each becomes a variable of the
 * library's. */
#ifndef OA_TOOLS_WATCHING_H
#define OA_TOOLS_WATCHING_H

#include <stdbool.h>

struct watching {
    const char *report; /* as OMPALLOC_REPORT; or empty, for stderr; or NULL */
    const char *check;  /* the option's value; or empty; or NULL */
    char *maps, *limits;
};

/* Adds the value of one more --map or --limit to a list. */
bool add_override(char **list, const char *value);

/* Says what is wrong, if anything is. */
bool check_watching(const char *command, const struct watching *watching);

/* Zero or an error number, EEXIST if the file lacks the SIGNATURE (see base/output.h). It is better
 * to hear of one before the run than after it. */
int why_unwritable(const char *path, const char *signature);

bool set_up_watching(const struct watching *watching);

#endif
