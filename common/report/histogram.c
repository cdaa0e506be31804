#include "common/report/histogram.h"

guint
hbr_shard_index (void)
{
  static atomic_uint n_threads;
  static _Thread_local guint thread_number;

  if (G_UNLIKELY (thread_number == 0))
    thread_number = ++n_threads;
  return thread_number % HBR_N_SHARDS;
}

void
hbr_histogram_record (HbrHistogram *histogram, const HbrScale *scale, gint64 value)
{
  HbrHistogramShard *shard = &histogram->shards[hbr_shard_index ()];
  guint bucket = 0;

  while (bucket < scale->n_bounds && value > scale->bounds[bucket])
    bucket++;
  atomic_fetch_add_explicit (&shard->buckets[bucket], 1, memory_order_relaxed);
  atomic_fetch_add_explicit (&shard->sum, value, memory_order_relaxed);
}

static gint64
count_bucket (const HbrHistogram *histogram, guint bucket)
{
  gint64 count = 0;

  for (guint i = 0; i < HBR_N_SHARDS; i++)
    count += histogram->shards[i].buckets[bucket];
  return count;
}

gint64
hbr_histogram_get_count (const HbrHistogram *histogram)
{
  gint64 count = 0;

  for (guint bucket = 0; bucket <= HBR_MAX_BOUNDS; bucket++)
    count += count_bucket (histogram, bucket);
  return count;
}

void
hbr_histogram_write (const HbrHistogram *histogram, const HbrScale *scale, const char *name,
                     const char *labels, GString *out)
{
  g_autofree char *braced = *labels != '\0' ? g_strdup_printf ("{%s}", labels) : g_strdup ("");
  gint64 count = 0;
  gint64 sum = 0;

  for (guint bucket = 0; bucket <= scale->n_bounds; bucket++)
    {
      char bound[G_ASCII_DTOSTR_BUF_SIZE] = "+Inf";

      if (bucket < scale->n_bounds)
        g_ascii_formatd (bound, sizeof bound, "%g", (double)scale->bounds[bucket] / scale->units);
      count += count_bucket (histogram, bucket);
      g_string_append_printf (out, "%s_bucket{%s%sle=\"%s\"} %" G_GINT64_FORMAT "\n", name, labels,
                              *labels != '\0' ? "," : "", bound, count);
    }
  for (guint i = 0; i < HBR_N_SHARDS; i++)
    sum += histogram->shards[i].sum;
  g_string_append_printf (out, "%s_sum%s %.15g\n", name, braced, (double)sum / scale->units);
  g_string_append_printf (out, "%s_count%s %" G_GINT64_FORMAT "\n", name, braced, count);
}
