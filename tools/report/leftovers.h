/* Files that an earlier job has left beside those of the latest.
 *
 * A job replaces only the files that it needs. After one with 8 ranks and one with 4,
 * "job.rank*.json" names four files of each, and their sum would describe neither. */
#ifndef OA_TOOLS_REPORT_LEFTOVERS_H
#define OA_TOOLS_REPORT_LEFTOVERS_H

/* Takes such files out of PATHS, says so, and returns how many paths remain. Files that were saved
 * under different values of --report are never compared. */
int drop_leftovers(char **paths, int count);

#endif
