/* Settings, and what the runtime says. */
#include <stdio.h>

#include "device.h"

extern void __tgt_set_info_flag(uint32_t bits);

/* ---- Wrong mappings ---- */

enum { DECLARATION = __LINE__ + 1, DIRECTIVE = DECLARATION + 4 };
static int array[64];

static void enter(int first, int count)
{
#pragma omp target enter data map(to : array[first : count])
}

CASE(a_collision_names_both_sides_and_the_line)
{
    static const int sections[][2] = {{24, 16}, {8, 16}, {8, 40}};
#pragma omp target enter data map(to : array[16 : 16])
    for (size_t i = 0; i < COUNT(sections); i++) {
        int status;
        IN_CHILD (status)
            enter(sections[i][0], sections[i][1]);
        char directive[100], item[100];
        snprintf(directive, sizeof directive,
                 "messages.c:%d: device 0: cannot map array[first:count]", DIRECTIVE);
        snprintf(item, sizeof item, "messages.c:%d; 64 bytes at %p)", DECLARATION,
                 (void *)&array[16]);
        const char *text = take_output();
        CHECK(was_aborted(status) && strstr(text, directive));
        CHECK(strstr(text, "the mapping of array[16:16]") && strstr(text, item));
    }
    enter(32, 8);
    enter(8, 8);
    CHECK(is_present(&array[8]) && is_present(&array[39]) && !is_present(&array[40]));
}

CASE(an_exit_or_update_that_overlaps_is_named_and_ignored)
{
    enter(16, 16);
#pragma omp target update from(array[8 : 16])
    EXPECT_MESSAGE("ignores array[8:16]");
#pragma omp target exit data map(delete : array)
    EXPECT_MESSAGE("ignores array");
    CHECK(is_present(&array[16]));
}

static void require_present(int directive)
{
    if (directive == 0) {
#pragma omp target map(present, tofrom : array)
        array[0]++;
    } else if (directive == 1) {
#pragma omp target update to(present : array)
    } else {
#pragma omp target exit data map(present, release : array)
    }
}

CASE(present_insists_on_a_mapping)
{
    CHECK(!is_present(array));
    for (int directive = 0; directive < 3; directive++)
        EXPECT_REFUSAL(require_present(directive), "'present' modifier");
    enter(0, 64);
    for (int directive = 0; directive < 3; directive++)
        require_present(directive);
    CHECK(array[0] == 0 && !is_present(array));
}

/* ---- Settings ---- */

CASE(offloading_can_be_disabled, .variable = "OMP_TARGET_OFFLOAD= Disabled ")
{
    enter(0, 1);
    CHECK(omp_get_num_devices() == 0 && where_regions_run() == -1);
}

CASE(a_device_that_does_not_exist_is_refused, .variable = "OMP_DEFAULT_DEVICE=99")
{
    EXPECT_REFUSAL(where_regions_run(), "default device 99 does not exist");
}

static void do_one_of_everything(void)
{
#pragma omp target update to(array)
#pragma omp target data map(to : array)
#pragma omp target map(array)
    array[0]++;
}

CASE(each_info_bit_has_its_topic, .variable = "LIBOMPTARGET_INFO= 0X1")
{
    static const char *const topics[] = {"passes array",
                                         "finds array",
                                         "device 0 has",
                                         "creates array",
                                         "launches",
                                         "copies array",
                                         "has no mapping for array"};
    for (size_t bit = 0; bit < COUNT(topics); bit++) {
        do_one_of_everything();
        const char *text = take_output();
        for (size_t topic = 0; topic < COUNT(topics); topic++)
            CHECK(!strstr(text, topics[topic]) == (topic != bit));
        __tgt_set_info_flag(2U << bit);
    }
}
