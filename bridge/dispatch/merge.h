/* Merges the small routes of different calls into Multi RPCs, which cost HBase a fraction as much a
 * row.
 *
 * When a route's turn comes, it takes along the others that are waiting and suit it: those that
 * arrived in the same turn of the loop, or while the server's limit was reached.
 *
 * While RPCs queue up inside the server, routes are also held back until their queue's latest RPC
 * has ended or they fill the next. They would have waited there anyway, and here they can merge. */
#pragma once

#include "bridge/dispatch/route.h"

typedef struct HbrMerger HbrMerger;

/* Returns: one session's merge queues, still none. */
HbrMerger *hbr_merger_new (void);

/* Call once no call is in progress. */
void hbr_merger_free (HbrMerger *merger);

/* Adds @route to a merge queue, if it gets the same answers in a shared RPC as it would alone.
 * Returns: whether it did, in which case the queue enqueues its ticket. */
gboolean hbr_merger_add (HbrRoute *route);

/* Takes @route off its merge queue, if it is on one. */
void hbr_merger_remove (HbrRoute *route);

/* Sends one RPC, in @route's turn, with as many others of its merge queue as suit. */
void hbr_merger_send (HbrRoute *route);

/* Counts an RPC that carries @n_calls calls. */
void hbr_record_merge (guint n_calls);
