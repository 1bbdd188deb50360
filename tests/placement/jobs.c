#include "jobs.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "support/case.h"
#include "support/process.h"

void join_cpuset(const char *cpus, const char *nodes)
{
    write_file("/sys/fs/cgroup/cgroup.subtree_control", "+cpuset");
    CHECK(mkdir("/sys/fs/cgroup/job", 0755) == 0 || errno == EEXIST);
    write_file("/sys/fs/cgroup/job/cpuset.cpus", cpus);
    write_file("/sys/fs/cgroup/job/cpuset.mems", nodes);
    write_file("/sys/fs/cgroup/job/cgroup.procs", "0");
}

void join_job(const char *memory_limit)
{
    write_file("/sys/fs/cgroup/cgroup.subtree_control", "+memory");
    CHECK(mkdir("/sys/fs/cgroup/small", 0755) == 0 || errno == EEXIST);
    CHECK(mkdir("/sys/fs/cgroup/small/step", 0755) == 0 || errno == EEXIST);
    write_file("/sys/fs/cgroup/small/memory.max", memory_limit);
    write_file("/sys/fs/cgroup/small/memory.swap.max", "0");
    write_file("/sys/fs/cgroup/small/step/cgroup.procs", "0");
}

void forbid_huge_pages(void)
{
    CHECK(prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0) == 0);
}

void refuse_system_call_with(int number, unsigned third, int error)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, third, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT(steps), steps}) ==
          0);
}
