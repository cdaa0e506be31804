/* The writes acknowledged in the last millisecond, shared by all threads. HBase stamped each before
 * acknowledging it, so a millisecond later its clock has moved on, however that differs from ours.
 *
 * The table has a fixed size and forgets nothing early: rows that share a slot are merged, which
 * can only cause a needless wait. */
#pragma once

#include <glib.h>

typedef struct HbrRecentWrites HbrRecentWrites;

typedef struct
{
  gint64 until_us;
  guint64 rows;
  guint64 values; /* bits of an HbrFootprint, like the next */
  guint64 deletes;
  gint64 deletes_until_us; /* apart, or a busy row would remember a delete for ever */
} HbrRecentWrite;

HbrRecentWrites *hbr_recent_writes_new (void);
void hbr_recent_writes_free (HbrRecentWrites *writes);

void hbr_recent_writes_add (HbrRecentWrites *writes, guint64 row_hash, gint64 now_us,
                            guint64 values, guint64 deletes);
gboolean hbr_recent_writes_find (HbrRecentWrites *writes, guint64 row_hash, gint64 now_us,
                                 HbrRecentWrite *found);
