/* The locks of devicertl/sync/lock.c. A process is a wavefront of two lanes in lockstep: no lane
 * leaves a call until both have. Each lane wants either of two locks.
 *
 * Each of these takes a key step out, and must fail:
 *   WITHOUT_COMPARE_SWAP   a lock is read and then written
 *   WITHOUT_ORDER          lanes take their locks by lane number, and not by address
 *   WITHOUT_OWN_CHECK      a lane waits for a lock that its own wavefront holds
 *   WITHOUT_TURNS          both lanes enter `critical` at once
 */
#define WAVEFRONTS 3
#define FREE 0

byte lock[2];   /* the holder's wavefront, from 1 */
byte inside[2];
bool has_stopped;

inline attempt(which, has_it)
{
#ifdef WITHOUT_COMPARE_SWAP
    has_it = lock[which] == FREE;
    if :: has_it -> lock[which] = own :: else fi
#else
    atomic { has_it = lock[which] == FREE; if :: has_it -> lock[which] = own :: else fi }
#endif
}

/* A spin is modelled as a wait for the word to change, so that a hang is an invalid end state. */
inline wait_for(which)
{
    do
    :: attempt(which, got[0]);
       if
       :: got[0] -> break
#ifndef WITHOUT_OWN_CHECK
       :: !got[0] && lock[which] == own ->
          /* The kernel stops only if two lanes of this wavefront did want one lock. */
          assert(wanted[0] == wanted[1]);
          has_stopped = true;
          goto done
#endif
       :: else ->
          if
          :: lock[which] == FREE
          :: has_stopped -> goto done
          fi
       fi
    od
}

inline enter(which) { atomic { inside[which]++; assert(inside[which] == 1) } }
inline leave(which) { inside[which]--; lock[which] = FREE }

active [WAVEFRONTS] proctype wavefront()
{
    byte own = _pid + 1, lane;
    bit wanted[2], first;
    bool got[2];

    if
    :: /* omp_set_lock: all lanes try, and if one fails they start again in order. */
       if :: wanted[0] = 0 :: wanted[0] = 1 fi;
       if :: wanted[1] = 0 :: wanted[1] = 1 fi;
       attempt(wanted[0], got[0]);
       attempt(wanted[1], got[1]);
       if
       :: got[0] && got[1]
       :: else ->
          if :: got[0] -> lock[wanted[0]] = FREE :: else fi;
          if :: got[1] -> lock[wanted[1]] = FREE :: else fi;
#ifndef WITHOUT_ORDER
          first = wanted[1] < wanted[0];
#endif
          wait_for(wanted[first]);
          wait_for(wanted[1 - first])
       fi;
       enter(wanted[0]); enter(wanted[1]);
       leave(wanted[0]); leave(wanted[1])

    :: /* critical: the compiler gives the lanes their turns, and the lowest active one locks. */
       wanted[1] = 1;
#ifdef WITHOUT_TURNS
       wait_for(0); enter(0); enter(0); leave(0)
#else
       for (lane : 0 .. 1) { wait_for(0); enter(0); leave(0) }
#endif
    fi;
done:
    skip
}
