/* ompalloc's own hwloc, kept apart from any that the program or its MPI library has.
 *
 * hwloc's symbols have no versions, so two copies in one scope call each other. The library
 * therefore does not link hwloc. It opens the file that it was built with, outside the global
 * scope, points that copy's calls of hwloc back at the copy, and closes it afterwards, so that its
 * soname is free for the program's.
 *
 * RTLD_DEEPBIND would split hwloc between two mallocs, and the sanitizers refuse it. dlmopen would
 * start a second libpthread, which before glibc 2.34 takes over the first one's threads. */
#ifndef OA_MACHINE_HWLOC_LOADER_H
#define OA_MACHINE_HWLOC_LOADER_H

#include "base/message.h"

/* Runs WORK, in which the calling thread may use hwloc. This enters the dynamic loader, so the
 * caller holds no lock; WORK does not, and may take some. After OA_OUT_OF_MEMORY a later try may
 * succeed. */
oa_status oa_with_hwloc(oa_status (*work)(struct oa_complaint *complaint),
                        struct oa_complaint *complaint);

#endif
