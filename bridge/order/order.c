#include "bridge/order/order.h"

#include "bridge/client.h"
#include "bridge/order/counters.h"
#include "bridge/order/recent.h"
#include "bridge/order/versions.h"

static gint64
wait_for_recent_writes (const HbrOp *op, gint64 now_us)
{
  HbrRecentWrite recent;

  if (op->footprint.unstamped == 0
      || !hbr_recent_writes_find (op->batch->client->cluster->recent_writes, op->row_hash, now_us,
                                  &recent))
    return 0;

  /* An increment is stamped past what it reads, and a one-version family has no history to keep. */
  if ((recent.deletes & op->footprint.unstamped) != 0
      || ((recent.values & op->footprint.unstamped_puts) != 0
          && !hbr_family_versions_keep_one (op)))
    return recent.until_us;
  return 0;
}

gint64
hbr_order_admit (HbrOp *const *ops, guint n_ops)
{
  gint64 now_us = g_get_monotonic_time ();
  gint64 due_us = 0;

  for (guint i = 0; i < n_ops; i++)
    {
      gint64 recent_us = wait_for_recent_writes (ops[i], now_us);
      gint64 counter_us = hbr_counters_admit (ops[i]->batch->client->cluster->counters, ops[i]);

      due_us = MAX (due_us, MAX (recent_us, counter_us));
    }
  return due_us;
}

void
hbr_order_record (const HbrOp *op)
{
  HbrCluster *cluster = op->batch->client->cluster;

  hbr_recent_writes_add (cluster->recent_writes, op->row_hash, g_get_monotonic_time (),
                         op->footprint.values, op->footprint.deletes);
  if (op->counts)
    hbr_counters_record (cluster->counters, op->row_hash, op->result.cells);
}
