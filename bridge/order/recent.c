#include "bridge/order/recent.h"

#include "common/loop.h"

#define N_SLOTS 4096

struct HbrRecentWrites
{
  GMutex lock;
  HbrRecentWrite slots[N_SLOTS];
};

HbrRecentWrites *
hbr_recent_writes_new (void)
{
  HbrRecentWrites *writes = g_new0 (HbrRecentWrites, 1);

  g_mutex_init (&writes->lock);
  return writes;
}

void
hbr_recent_writes_free (HbrRecentWrites *writes)
{
  g_mutex_clear (&writes->lock);
  g_free (writes);
}

/* Two more parts of the hash tell the rows of one slot apart. */
static guint64
get_row_bits (guint64 row_hash)
{
  return (guint64)1 << (row_hash >> 58) | (guint64)1 << (row_hash >> 52 & 63);
}

void
hbr_recent_writes_add (HbrRecentWrites *writes, guint64 row_hash, gint64 now_us, guint64 values,
                       guint64 deletes)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&writes->lock);
  HbrRecentWrite *slot = &writes->slots[row_hash % N_SLOTS];

  if (slot->until_us <= now_us)
    *slot = (HbrRecentWrite){ 0 };
  slot->until_us = MAX (slot->until_us, now_us + HBR_MS);
  slot->rows |= get_row_bits (row_hash);
  slot->values |= values;
  if (deletes != 0)
    {
      slot->deletes = (slot->deletes_until_us > now_us ? slot->deletes : 0) | deletes;
      slot->deletes_until_us = slot->until_us;
    }
}

gboolean
hbr_recent_writes_find (HbrRecentWrites *writes, guint64 row_hash, gint64 now_us,
                        HbrRecentWrite *found)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&writes->lock);
  guint64 row_bits = get_row_bits (row_hash);

  *found = writes->slots[row_hash % N_SLOTS];
  if (found->deletes_until_us <= now_us)
    found->deletes = 0;
  return found->until_us > now_us && (found->rows & row_bits) == row_bits;
}
