/* The cells whose timestamp increments or appends have pushed ahead of the clock, as their replies
 * tell us. Shared by all threads. This trusts our clock to be in step with the region servers'. */
#pragma once

#include "bridge/dispatch/op.h"

typedef struct HbrCounters HbrCounters;

HbrCounters *hbr_counters_new (void);
void hbr_counters_free (HbrCounters *counters);

/* @cells: the reply to an increment or append. */
void hbr_counters_record (HbrCounters *counters, guint64 row_hash, HbrSlice cells);

/* Stamps @op's values past such cells, and extends its deletes to reach them. Returns: the
 * monotonic time to hold it until, if waiting for the clock is as good; else 0. */
gint64 hbr_counters_admit (HbrCounters *counters, HbrOp *op);
