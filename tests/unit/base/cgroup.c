/* The room under a cgroup's limits, in made-up hierarchies. tests/placement has a real one. */
#include "machine/cgroup.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "unit/unit.h"

static char mount[32];

static void put(const char *name, const char *text)
{
    char path[200];
    if (mount[0] == '\0')
        assert_non_null(mkdtemp(strcpy(mount, "cgroups-XXXXXX")));
    snprintf(path, sizeof path, "%s/%s", mount, name);
    for (char *slash = path; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static int remove_one(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

static void remove_all(void)
{
    assert_int_equal(nftw(mount, remove_one, 8, FTW_DEPTH), 0);
    mount[0] = '\0';
}

/* A sixteenth of each limit is kept back. */
TEST(the_tightest_cgroup_on_the_way_up_decides)
{
    put("job/memory.max", "16000\n");
    put("job/memory.current", "9000\n");
    put("job/memory.stat", "anon 1\ninactive_file 200\nactive_file 30\nslab_reclaimable 4\n");
    put("job/step/memory.max", "max\n");
    put("job/step/task/memory.max", "32000\n");
    put("job/step/task/memory.current", "100\n");
    put("job/step/task/memory.stat", "anon 100\n");
    assert_int_equal(oa_cgroup_room("0::/job/step/task\n", mount), 6234);
    put("job/step/task/memory.current", "31000\n");
    assert_int_equal(oa_cgroup_room("0::/job/step/task\n", mount), 0);
    assert_int_equal(oa_cgroup_room("0::/other\n", mount), SIZE_MAX);
    assert_int_equal(oa_cgroup_room("3:cpuset:/job\n", mount), SIZE_MAX);
    remove_all();
}

TEST(a_cgroup_of_version_1_counts_in_a_container_too)
{
    static const char membership[] = "5:cpuset:/\n4:memory:/docker/12:ab\n0::/\n";
    put("memory/memory.limit_in_bytes", "9223372036854771712\n");
    put("memory/memory.usage_in_bytes", "9000\n");
    put("memory/memory.stat",
        "cache 1\nactive_file 7\ntotal_inactive_file 200\ntotal_active_file 30\n");
    assert_int_equal(oa_cgroup_room(membership, mount), SIZE_MAX);
    put("memory/memory.limit_in_bytes", "16000\n");
    assert_int_equal(oa_cgroup_room(membership, mount), 6230);
    remove_all();
}
