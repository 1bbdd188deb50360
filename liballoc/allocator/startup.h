/* Putting the settings into effect when the library starts. */
#ifndef OA_ALLOCATOR_STARTUP_H
#define OA_ALLOCATOR_STARTUP_H

void oa_settings_apply(void);

/* What must wait for the library's constructor, since the first call may come from inside malloc.
 */
void oa_settings_finish(void);

#endif
