#include "base/lock.h"

OA_THREAD_LOCAL unsigned oa_locks_held, oa_ranks_held;
