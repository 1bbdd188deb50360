/* The library's environment variables. A wrong value is named, and ignored. */
#ifndef OA_ALLOCATOR_SETTINGS_H
#define OA_ALLOCATOR_SETTINGS_H

#include "base/text.h"

void oa_settings_read(void);

/* What must wait for the library's constructor, since the first call may come from inside malloc.
 */
void oa_settings_finish(void);

enum oa_switch { OA_SWITCH_UNSET, OA_SWITCH_OFF, OA_SWITCH_ON, OA_SWITCH_OTHER };

/* Reads 1, yes, true and on, and their opposites. */
enum oa_switch oa_switch_from_text(struct oa_text text);

#endif
