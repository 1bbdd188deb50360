/* One granule that two blocks share: devicertl/memory/pieces.c. It has three pieces here. A tail
 * takes the first one or two, and a head the last one or two. No piece may have two owners, and in
 * the end the granule must be free.
 *
 * Each of these takes a key step out, and must fail:
 *   WITHOUT_EMPTY_CHECK    a block joins a record that is empty
 *   WITHOUT_ROOM_CHECK     a block joins whatever the other's length is
 *   WITHOUT_JOINING_SWAP   a block joins by what it read before
 *   WITHOUT_LAST_CHECK     a block that leaves frees the granule although the other is in it
 */
#define WARPS 3
#define PIECES 3

bool is_taken;  /* the granule's bit */
byte part[2];   /* its record: the pieces of the tail and of the head */
byte owners[PIECES], finished;

active [WARPS] proctype warp()
{
    bit side;
    byte length, own, other, i;
    bool holds;

    if :: side = 0 :: side = 1 fi;
    select (length : 1 .. 2);
    if
    :: part[0] == 0 && part[1] == 0 ->
       atomic { holds = !is_taken; is_taken = true };
       if :: holds -> atomic { part[side] = length; part[1 - side] = 0 } :: else fi
    :: else ->
       atomic {
           own = part[side]; other = part[1 - side];
           holds = own == 0;
#ifndef WITHOUT_EMPTY_CHECK
           holds = holds && other != 0;
#endif
#ifndef WITHOUT_ROOM_CHECK
           holds = holds && length + other <= PIECES;
#endif
       };
       atomic {
#ifndef WITHOUT_JOINING_SWAP
           holds = holds && part[side] == own && part[1 - side] == other;
#endif
           if :: holds -> part[side] = length :: else fi
       }
    fi;

    if
    :: holds ->
       own = side * (PIECES - length);
       atomic {
           for (i : own .. own + length - 1) { owners[i]++; assert(owners[i] == 1 && is_taken) }
       };
       atomic { for (i : own .. own + length - 1) { owners[i]--; assert(is_taken) } };
       atomic { part[side] = 0; other = part[1 - side] };
#ifdef WITHOUT_LAST_CHECK
       is_taken = false
#else
       if :: other == 0 -> is_taken = false :: else fi
#endif
    :: else
    fi;

    atomic { finished++; assert(finished < WARPS || !is_taken) }
}
