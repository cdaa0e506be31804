/* Who is using the gateway at one moment: the busiest tables and clients, the calls in progress and
 * what each client holds. It shares nothing with the workers, so it may go to another thread. */
#pragma once

#include "server/net/connection-set.h"

typedef struct HbrSnapshot HbrSnapshot;

/* Returns: an empty snapshot. */
HbrSnapshot *hbr_snapshot_new (void);

/* Returns: a snapshot of the worker that has @connections. Call on its thread. */
HbrSnapshot *hbr_snapshot_take (const HbrConnectionSet *connections);

/* Adds @part (transfer full) to @whole. */
void hbr_snapshot_merge (HbrSnapshot *whole, HbrSnapshot *part);

/* Frees the snapshot. */
void hbr_snapshot_free (HbrSnapshot *snapshot);

/* Appends the JSON members tables, clients, holders, callsInProgress and oldestCalls, each after a
 * comma. Names are left out unless @with_names. */
void hbr_snapshot_write (const HbrSnapshot *snapshot, GString *out, gboolean with_names);
