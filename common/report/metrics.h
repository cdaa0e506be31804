/* What the process counts. Any thread may call; the hot ones cost a few nanoseconds. */
#pragma once

#include "common/slice.h"

typedef enum
{
  HBR_METRIC_CONNECTIONS,    /* gauge: clients' sockets */
  HBR_METRIC_ACCEPTED,       /* counter: clients' sockets */
  HBR_METRIC_SCANNERS,       /* gauge: open scanner ids */
  HBR_METRIC_LINKS,          /* gauge: connections to HBase */
  HBR_METRIC_RETRIES,        /* counter */
  HBR_METRIC_REGION_LOOKUPS, /* counter: reads of hbase:meta */
  HBR_METRIC_ORDER_WAITS,    /* counter: writes that waited so as not to be hidden */
  HBR_N_METRICS
} HbrMetric;

void hbr_metric_add (HbrMetric metric, gint64 amount);
gint64 hbr_metric_get (HbrMetric metric);

/* An RPC left that carries @calls single calls. */
void hbr_metrics_record_merge (guint calls);

/* Both are found or made by name, and live as long as the process: look once, keep the pointer. */
typedef struct HbrMethodMetrics HbrMethodMetrics;
typedef struct HbrServerMetrics HbrServerMetrics;
HbrMethodMetrics *hbr_metrics_for_method (int api, const char *name);
HbrServerMetrics *hbr_metrics_for_server (const char *address);

/* @table and @row may be absent; they are copied only if the call was slow. */
void hbr_metrics_record_call (HbrMethodMetrics *method, gint64 duration_us, gboolean failed,
                              HbrSlice table, HbrSlice row);

void hbr_metrics_record_rpc (HbrServerMetrics *server, gint64 duration_us, gboolean failed);

/* Appends all of the above, and the process's memory and CPU time, in Prometheus's text format. */
void hbr_metrics_write (GString *out);
