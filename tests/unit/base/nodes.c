#include "machine/nodes.h"

#include <string.h>

#include "unit/unit.h"

TEST(node_lists_are_read_and_shown)
{
    static const char *const lists[][2] = {{"", "none"},
                                           {"3", "3"},
                                           {" 4 , 0 - 1,2", "0-2,4"},
                                           {"63,64,1023", "63-64,1023"},
                                           {"0-1023", "0-1023"}};
    for (size_t i = 0; i < COUNT(lists); i++) {
        struct oa_nodes set;
        assert_true(oa_nodes_from_text(oa_text_from(lists[i][0]), &set));
        assert_string_equal(oa_nodes_show(&set).text, lists[i][1]);
    }
}

TEST(a_wrong_node_list_leaves_the_set_empty)
{
    static const char *const lists[] = {"0,1024", "2-1", "-1", "0,1-", "1,,2", "1 2", "all", "!0"};
    for (size_t i = 0; i < COUNT(lists); i++) {
        struct oa_nodes set = {{1}};
        if (oa_nodes_from_text(oa_text_from(lists[i]), &set) || oa_nodes_count(&set) != 0)
            FAIL("'%s' gave %s", lists[i], oa_nodes_show(&set).text);
    }
}

TEST(node_sets_span_words)
{
    struct oa_nodes thirds = {0}, low;
    for (int node = 0; node < OA_MAX_NODES; node += 3)
        oa_nodes_add(&thirds, node);
    assert_int_equal(oa_nodes_count(&thirds), 342);
    for (size_t position = 0; position < 342; position++)
        assert_int_equal(oa_nodes_at(&thirds, position), 3 * position);
    assert_int_equal(oa_nodes_at(&thirds, 342), -1);
    assert_false(oa_nodes_has(&thirds, -1) || oa_nodes_has(&thirds, OA_MAX_NODES));
    assert_int_equal(strlen(oa_nodes_show(&thirds).text), sizeof(struct oa_nodes_text) - 1);

    assert_true(oa_nodes_from_text(oa_text_from("60-67"), &low));
    struct oa_nodes common = low;
    oa_nodes_intersect(&common, &thirds);
    oa_nodes_subtract(&low, &thirds);
    assert_string_equal(oa_nodes_show(&common).text, "60,63,66");
    assert_string_equal(oa_nodes_show(&low).text, "61-62,64-65,67");
}
