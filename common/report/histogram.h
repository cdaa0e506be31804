/* Counts that many threads add to at once. Each thread has a shard on cache lines of its own, and
 * a reader sums the shards. All zeros is empty; any thread may call. */
#pragma once

#include <glib.h>
#include <stdatomic.h>

#define HBR_N_SHARDS 16
#define HBR_CACHE_LINE_BYTES 64
#define HBR_MAX_BOUNDS 16

/* Returns: the calling thread's shard, which it shares once there are more threads than shards. */
guint hbr_shard_index (void);

typedef struct
{
  double units; /* how many of the recorded units make a reported one */
  guint n_bounds;
  gint64 bounds[HBR_MAX_BOUNDS]; /* inclusive and rising */
} HbrScale;

typedef struct
{
  _Alignas(HBR_CACHE_LINE_BYTES) _Atomic gint64 sum;
  _Atomic gint64 buckets[HBR_MAX_BOUNDS + 1];
} HbrHistogramShard;

typedef struct
{
  HbrHistogramShard shards[HBR_N_SHARDS];
} HbrHistogram;

void hbr_histogram_record (HbrHistogram *histogram, const HbrScale *scale, gint64 value);
gint64 hbr_histogram_get_count (const HbrHistogram *histogram);

/* Appends Prometheus's _bucket, _sum and _count lines. @labels may be empty. */
void hbr_histogram_write (const HbrHistogram *histogram, const HbrScale *scale, const char *name,
                          const char *labels, GString *out);
