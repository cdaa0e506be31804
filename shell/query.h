/* Turns the options of get, scan and count into Thrift's structs. */
#pragma once

#include "shell/columns.h"
#include "shell/gateway.h"

/* A filter for scans that want each row's key alone. */
#define HBR_KEYS_ONLY "FirstKeyOnlyFilter() AND KeyOnlyFilter()"

/* These return a read of @columns, as @arguments ask. Without CACHE, a page has @page_rows. */
Thrift2TGet *hbr_get_new (const HbrValue *arguments, const GArray *columns);
Thrift2TScan *hbr_scan_new (const HbrValue *arguments, const GArray *columns, gint64 page_rows);

/* Bounds @scan to the rows that start with @prefix. A reversed scan may still meet a few others. */
void hbr_scan_set_prefix (Thrift2TScan *scan, const HbrValue *prefix);
