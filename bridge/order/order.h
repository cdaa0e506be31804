/* Keeps a write from being hidden by an earlier, acknowledged one.
 *
 * HBase orders cells by millisecond. A put in the millisecond of a delete is lost, two puts in one
 * leave one version, and a counter that is incremented more than once a millisecond has a timestamp
 * that runs ahead of the clock and hides whatever comes next. So the process remembers its last
 * writes, and only one that would collide pays: it waits out the millisecond (recent.c), or is
 * stamped past the counter (counters.c). A caller's own timestamps are never changed. What has yet
 * to be acknowledged is the business of turns.c. */
#pragma once

#include "bridge/dispatch/op.h"

/* Prepares the writes of one round. Returns: the monotonic time to hold them until, or 0. */
gint64 hbr_order_admit (HbrOp *const *ops, guint n_ops);

/* Call when @op has been applied, or may have been, and before its caller hears so. */
void hbr_order_record (const HbrOp *op);
