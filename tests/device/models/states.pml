/* The publication of a team's thread states in devicertl/team/threads.c. Each warp's leader may
 * make an array, and each thread then keeps its state in the one that it sees.
 *
 * Each of these takes a key step out, and must fail:
 *   WITHOUT_COMPARE_SWAP   the array is published by a plain store
 *   WITHOUT_CLEARING_FIRST it is published before it is cleared, as a missing release would allow
 *   WITHOUT_LOSERS_FREE    a thread that loses keeps its array
 */
#define THREADS 3
#define GARBAGE 255

typedef states { byte thread[THREADS] = GARBAGE; bool is_live };
states arrays[THREADS + 1];
byte published, finished;

inline clear(array) { for (i : 0 .. THREADS - 1) { arrays[array].thread[i] = 0 } }

active [THREADS] proctype leader()
{
    byte own = _pid + 1, seen, i;

    if
    :: published == 0 ->
       arrays[own].is_live = true;
#ifndef WITHOUT_CLEARING_FIRST
       clear(own);
#endif
#ifdef WITHOUT_COMPARE_SWAP
       published = own;
#else
       atomic { seen = published; if :: seen == 0 -> published = own :: else fi };
#endif
#ifdef WITHOUT_CLEARING_FIRST
       clear(own);
#endif
#ifndef WITHOUT_LOSERS_FREE
       if :: seen != 0 -> arrays[own].is_live = false :: else fi
#endif
    :: else
    fi;

    seen = published;
    assert(arrays[seen].is_live && arrays[seen].thread[_pid] == 0);
    arrays[seen].thread[_pid] = own;
    assert(arrays[published].thread[_pid] == own);

    /* The kernel's last barrier. */
    finished++;
    finished == THREADS;
    assert(arrays[own].is_live == (published == own))
}
