/* The claims on one page of the global pool: devicertl/memory/pages.c, slabs.c and bitmap.c. A
 * page has two cells. Class 1 has a slot for each, class 2 one slot for both, and a run takes one.
 * No cell may have two owners, and in the end the page must be free.
 *
 * Each of these takes a key step out, and must fail:
 *   WITHOUT_CLASS_CHECK    a reservation trusts the word that it read before its addition
 *   WITHOUT_GIVING_BACK    what an addition got too much of is kept
 *   WITHOUT_CLOSING_SWAP   an empty page is closed by a plain store
 *   WITHOUT_BIT_CHECK      a slot's bit is taken for clear
 *   WITHOUT_USE_CHECK      a run does not look at the high half of the word
 */
#define WARPS 3
#define RUN 3
#define SLOTS(class) (3 - (class))
#define HAS_ROOM(wanted) (old_class == wanted && old_count < SLOTS(wanted))

/* The page's word, which each atomic block below reads or changes as a whole. */
byte class, count;
bool granule[2];

bool slot_bit[2];
byte owners[2], finished;

inline give_back()
{
    atomic { old_class = class; count--; old_count = count };
    if
    :: old_class != 0 && old_count == 0 ->
#ifdef WITHOUT_CLOSING_SWAP
       atomic { class = 0; count = 0 }
#else
       atomic { if :: class == old_class && count == 0 -> class = 0 :: else fi }
#endif
    :: else
    fi
}

inline use(first, last)
{
    atomic { for (i : first .. last) { owners[i]++; assert(owners[i] == 1) } };
    atomic { for (i : first .. last) { owners[i]-- }; i = 0 }
}

active [WARPS] proctype warp()
{
    byte wanted, old_class, old_count, i;
    bit cell;
    bool holds;

    select (wanted : 1 .. RUN);
    if
    :: wanted == RUN ->
       if :: cell = 0 :: cell = 1 fi;
       atomic {
#ifdef WITHOUT_USE_CHECK
           holds = !granule[cell];
#else
           holds = !granule[cell] && class == 0 && count == 0;
#endif
           if :: holds -> granule[cell] = true :: else fi
       };
       if :: holds -> use(cell, cell); granule[cell] = false :: else fi

    :: else ->
       atomic {
           old_class = class; old_count = count;
           holds = class == 0 && count == 0 && !granule[0] && !granule[1];
           if :: holds -> class = wanted; count = 1 :: else fi
       };
       if
       :: !holds && HAS_ROOM(wanted) ->
#ifdef WITHOUT_CLASS_CHECK
          atomic { old_count = count; count++ };
#else
          atomic { old_class = class; old_count = count; count++ };
#endif
          holds = HAS_ROOM(wanted);
#ifndef WITHOUT_GIVING_BACK
          if :: !holds -> give_back() :: else fi
#endif
       :: else
       fi;
       if
       :: holds ->
          /* A reservation that found no clear bit would block here, as an invalid end state. */
#ifdef WITHOUT_BIT_CHECK
          cell = old_count;
#else
          atomic {
              if
              :: !slot_bit[0] -> cell = 0
              :: wanted == 1 && !slot_bit[1] -> cell = 1
              fi;
              slot_bit[cell] = true
          };
#endif
          use(cell, cell + wanted - 1);
          slot_bit[cell] = false;
          give_back()
       :: else
       fi
    fi;

    atomic {
        finished++;
        assert(finished < WARPS || (class == 0 && count == 0 && !granule[0] && !granule[1]))
    }
}
