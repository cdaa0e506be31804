#include "common/report/metrics.h"

#include <sys/resource.h>
#include <uv.h>

#include "common/budget.h"
#include "common/report/histogram.h"
#include "common/report/slow-calls.h"
#include "common/report/text.h"

typedef struct
{
  const char *name;
  const char *help;
} Declaration;

/* A name that ends in _total is a counter's, as Prometheus has it; the rest are gauges. */
static const Declaration plain_metrics[HBR_N_METRICS] = {
  [HBR_METRIC_CONNECTIONS] = { "hbridge_connections", "Open connections from clients." },
  [HBR_METRIC_ACCEPTED] = { "hbridge_accepted_total", "Connections accepted from clients." },
  [HBR_METRIC_SCANNERS] = { "hbridge_scanners", "Open scanner ids." },
  [HBR_METRIC_LINKS] = { "hbridge_links", "Open connections to HBase." },
  [HBR_METRIC_RETRIES] = { "hbridge_retries_total", "Attempts after an operation's first." },
  [HBR_METRIC_REGION_LOOKUPS] = { "hbridge_region_lookups_total", "Reads of hbase:meta." },
  [HBR_METRIC_ORDER_WAITS]
  = { "hbridge_order_waits_total", "Writes that waited so as not to be hidden by another." },
};

static const Declaration merge_metric
    = { "hbridge_merge_size", "Single calls that travelled in one RPC." };

static const HbrScale merge_scale = { 1, 10, { 1, 2, 4, 8, 16, 32, 64, 128, 256, 512 } };
static const HbrScale time_scale = { 1e6,
                                     16,
                                     { 100, 250, 500, 1000, 2500, 5000, 10000, 25000, 50000, 100000,
                                       250000, 500000, 1000000, 2500000, 10000000, 60000000 } };

/* The calls of one method, or the RPCs to one server. */
typedef struct
{
  HbrHistogram durations;
  _Atomic gint64 errors;
  const char *name;
} Series;

struct HbrMethodMetrics
{
  Series series;
};

struct HbrServerMetrics
{
  Series series;
};

typedef struct
{
  Declaration count;
  Declaration errors;
  Declaration durations;
  GTree *series; /* by their labels; under series_lock */
} Family;

static Family methods = {
  .count = { "hbridge_calls_total", "Thrift calls answered." },
  .errors = { "hbridge_call_errors_total", "Thrift calls answered with an exception." },
  .durations = { "hbridge_call_duration_seconds", "Time from a whole request to its reply." },
};

static Family servers = {
  .count = { "hbridge_rpcs_total", "RPCs to HBase that have ended." },
  .errors = { "hbridge_rpc_errors_total", "RPCs to HBase that failed." },
  .durations = { "hbridge_rpc_duration_seconds", "Time that RPCs to HBase took." },
};

static GMutex series_lock;
static HbrHistogram merges;
static struct
{
  _Alignas(HBR_CACHE_LINE_BYTES) _Atomic gint64 values[HBR_N_METRICS];
} plain_shards[HBR_N_SHARDS];

void
hbr_metric_add (HbrMetric metric, gint64 amount)
{
  atomic_fetch_add_explicit (&plain_shards[hbr_shard_index ()].values[metric], amount,
                             memory_order_relaxed);
}

gint64
hbr_metric_get (HbrMetric metric)
{
  gint64 value = 0;

  for (guint i = 0; i < HBR_N_SHARDS; i++)
    value += plain_shards[i].values[metric];
  return value;
}

void
hbr_metrics_record_merge (guint calls)
{
  hbr_histogram_record (&merges, &merge_scale, calls);
}

/* The series' labels are @prefix and then @name in quotes. */
static Series *
find_series (Family *family, const char *prefix, const char *name)
{
  g_autoptr (GString) labels = g_string_new (prefix);

  hbr_text_append_quoted (labels, name);
  g_mutex_lock (&series_lock);
  if (family->series == NULL)
    family->series = g_tree_new ((GCompareFunc)g_strcmp0);

  Series *series = g_tree_lookup (family->series, labels->str);
  if (series == NULL)
    {
      series = g_aligned_alloc0 (1, sizeof *series, _Alignof(Series));
      series->name = g_intern_string (name);
      g_tree_insert (family->series, g_strdup (labels->str), series);
    }
  g_mutex_unlock (&series_lock);
  return series;
}

HbrMethodMetrics *
hbr_metrics_for_method (int api, const char *name)
{
  g_autofree char *prefix = g_strdup_printf ("api=\"%d\",method=", api);

  return (HbrMethodMetrics *)find_series (&methods, prefix, name);
}

HbrServerMetrics *
hbr_metrics_for_server (const char *address)
{
  return (HbrServerMetrics *)find_series (&servers, "server=", address);
}

static void
record (Series *series, gint64 duration_us, gboolean failed)
{
  hbr_histogram_record (&series->durations, &time_scale, duration_us);
  if (failed)
    series->errors++;
}

void
hbr_metrics_record_call (HbrMethodMetrics *method, gint64 duration_us, gboolean failed,
                         HbrSlice table, HbrSlice row)
{
  record (&method->series, duration_us, failed);
  hbr_slow_calls_offer (method->series.name, duration_us, failed, table, row);
}

void
hbr_metrics_record_rpc (HbrServerMetrics *server, gint64 duration_us, gboolean failed)
{
  record (&server->series, duration_us, failed);
}

static void
declare (GString *out, Declaration metric, const char *type)
{
  g_string_append_printf (out, "# HELP %s %s\n# TYPE %s %s\n", metric.name, metric.help,
                          metric.name, type);
}

static void
write_plain (GString *out, Declaration metric, double value)
{
  declare (out, metric, g_str_has_suffix (metric.name, "_total") ? "counter" : "gauge");
  g_string_append_printf (out, "%s %.15g\n", metric.name, value);
}

typedef void (*SeriesWriter) (GString *out, const char *name, const char *labels,
                              const Series *series);

static void
write_count (GString *out, const char *name, const char *labels, const Series *series)
{
  g_string_append_printf (out, "%s{%s} %" G_GINT64_FORMAT "\n", name, labels,
                          hbr_histogram_get_count (&series->durations));
}

static void
write_errors (GString *out, const char *name, const char *labels, const Series *series)
{
  g_string_append_printf (out, "%s{%s} %" G_GINT64_FORMAT "\n", name, labels, series->errors);
}

/* Most of the hundred methods are never called, and a histogram is twenty lines. */
static void
write_durations (GString *out, const char *name, const char *labels, const Series *series)
{
  if (hbr_histogram_get_count (&series->durations) > 0)
    hbr_histogram_write (&series->durations, &time_scale, name, labels, out);
}

static void
write_each (GString *out, GTree *series, Declaration metric, const char *type, SeriesWriter write)
{
  declare (out, metric, type);
  for (GTreeNode *node = series != NULL ? g_tree_node_first (series) : NULL; node != NULL;
       node = g_tree_node_next (node))
    write (out, metric.name, g_tree_node_key (node), g_tree_node_value (node));
}

static void
write_family (GString *out, const Family *family)
{
  g_mutex_lock (&series_lock);
  write_each (out, family->series, family->count, "counter", write_count);
  write_each (out, family->series, family->errors, "counter", write_errors);
  write_each (out, family->series, family->durations, "histogram", write_durations);
  g_mutex_unlock (&series_lock);
}

static void
write_process (GString *out)
{
  struct rusage usage;
  gsize resident = 0;

  getrusage (RUSAGE_SELF, &usage);
  uv_resident_set_memory (&resident);
  write_plain (out, (Declaration){ "hbridge_buffered_bytes", "Requests, replies and read-ahead." },
               (double)hbr_budget_get_used ());
  write_plain (out, (Declaration){ "process_resident_memory_bytes", "Resident memory." },
               (double)resident);
  write_plain (out, (Declaration){ "process_cpu_seconds_total", "User and system CPU time." },
               (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec)
                   + (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6);
}

void
hbr_metrics_write (GString *out)
{
  write_family (out, &methods);
  write_family (out, &servers);
  declare (out, merge_metric, "histogram");
  hbr_histogram_write (&merges, &merge_scale, merge_metric.name, "", out);
  for (HbrMetric metric = 0; metric < HBR_N_METRICS; metric++)
    write_plain (out, plain_metrics[metric], (double)hbr_metric_get (metric));
  write_process (out);
}
