/* A plan as the library has it. The library reads neither plans nor DWARF. It lists its loaded
 * files in this table and runs the ompalloc command of its own version, which adds the rules and
 * the addresses that they name. That is repeated for files that are loaded later. */
#ifndef OA_ALLOCATOR_PLAN_TABLE_H
#define OA_ALLOCATOR_PLAN_TABLE_H

#include "observe/snapshot.h"

enum {
    OA_PLAN_RULES = 1024,
    OA_PLAN_FRAMES = 4096,
    OA_PLAN_RANGES = 65536,
    OA_PLAN_MODULES = 1024,
    OA_PLAN_TEXT = 256
};

/* A place in the program, such as a line, or the name of a static array. */
struct oa_plan_frame {
    char text[OA_PLAN_TEXT];
    bool is_static, is_found;
};

/* It takes the blocks that have all its frames on their stack, in the same order. */
struct oa_plan_rule {
    struct oa_descriptor traits;
    char name[OA_NAME_SIZE];           /* for its allocator */
    char origin[OA_PLAN_TEXT];         /* for messages, such as "solver.plan:3: 'solver.c:41'" */
    uint32_t first_frame, frame_count; /* innermost first */
    bool is_by_hand;                   /* from --place, and so it outranks the file's */
};

struct oa_plan_range {
    uintptr_t start, end;
    uint32_t frame;
};

struct oa_plan_table {
    char version[32];
    bool has_rules;  /* the command has read them */
    bool is_located; /* and has added the ranges in these modules */
    size_t min_size; /* smaller blocks are not looked at */
    uint32_t rule_count, frame_count, range_count, module_count;
    struct oa_plan_rule rules[OA_PLAN_RULES];
    struct oa_plan_frame frames[OA_PLAN_FRAMES];
    struct oa_plan_range ranges[OA_PLAN_RANGES];
    struct oa_module modules[OA_PLAN_MODULES];
};

#endif
