/* C++'s operators new and delete. */
#ifndef OA_MALLOC_NEW_H
#define OA_MALLOC_NEW_H

/* Once the program's malloc is known to be this library's. Lets the operators allocate by
 * themselves, unless the program has replaced any of them. */
void oa_operators_prepare(void);

#endif
