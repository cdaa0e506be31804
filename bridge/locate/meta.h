/* Reads of hbase:meta, made as the gateway's own user and retried until the call timeout. */
#pragma once

#include "bridge/locate/region.h"

/* @regions: (transfer none): of HbrRegion, in the order read; NULL with @error. */
typedef void (*HbrRegionsFunc) (GPtrArray *regions, const GError *error, gpointer data);

/* Every region of @table but split parents, in key order; none if there is no such table. */
void hbr_meta_list_regions (HbrClient *client, HbrSlice table, HbrRegionsFunc callback,
                            gpointer data);

/* Reads up to @limit rows of hbase:meta backwards from the row key @from, inclusive, to @stop,
 * exclusive and possibly empty. Split parents are included. */
void hbr_meta_read_backwards (HbrClient *client, HbrSlice from, HbrSlice stop, gint32 limit,
                              HbrRegionsFunc callback, gpointer data);

/* The first four have the values that HBase gives them. */
typedef enum
{
  HBR_TABLE_ENABLED,
  HBR_TABLE_DISABLED,
  HBR_TABLE_DISABLING,
  HBR_TABLE_ENABLING,
  HBR_TABLE_MISSING,
} HbrTableState;

typedef void (*HbrTableStateFunc) (HbrTableState state, const GError *error, gpointer data);

void hbr_meta_read_table_state (HbrClient *client, HbrSlice table, HbrTableStateFunc callback,
                                gpointer data);

/* @region: (transfer none): NULL with @error. */
typedef void (*HbrRegionFunc) (HbrRegion *region, const GError *error, gpointer data);

/* The region that holds @row, from the cache unless @reload. */
void hbr_client_find_region (HbrClient *client, HbrSlice table, HbrSlice row, gboolean reload,
                             HbrRegionFunc callback, gpointer data);
