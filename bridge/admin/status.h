/* What the master knows of the cluster's servers. */
#pragma once

#include "bridge/admin/admin.h"

typedef struct
{
  HbrSlice name;
  gint32 n_stores;
  gint32 n_store_files;
  gint32 store_files_mb;
  gint32 uncompressed_mb;
  gint32 memstore_mb;
  gint64 store_file_index_kb;
  gint64 n_reads;
  gint64 n_filtered_reads;
  gint64 n_writes;
  gint32 root_index_kb;
  gint32 static_index_kb;
  gint32 static_bloom_kb;
  gint64 n_compacting_cells;
  gint64 n_compacted_cells;
  gint32 n_store_references;
  gint64 complete_sequence_id;
  gint64 major_compaction_time_ms;
  double locality;
} HbrRegionLoad;

struct Pb__RegionLoad;

/* Returns: what @message says. The name is borrowed from it. */
HbrRegionLoad hbr_region_load_from_message (const struct Pb__RegionLoad *message);

/* A dead server or a master has only the first two fields, and the active master its
 * coprocessors. */
typedef struct
{
  HbrServerName name;
  gint64 start_code;
  gint64 n_requests; /* since it started */
  gint64 requests_per_second;
  gint32 used_heap_mb;
  gint32 max_heap_mb;
  const HbrRegionLoad *regions;
  gsize n_regions;
  const char *const *coprocessors;
  gsize n_coprocessors;
} HbrServerLoad;

/* A region that is being opened, closed, split or merged. */
typedef struct
{
  HbrSlice region;
  const char *state;
  gint64 since_ms;
} HbrTransition;

typedef struct
{
  const char *version;
  const HbrServerLoad *live;
  gsize n_live;
  const HbrServerLoad *dead;
  gsize n_dead;
  HbrServerLoad master;
  const HbrServerLoad *backup_masters;
  gsize n_backup_masters;
  const HbrTransition *transitions;
  gsize n_transitions;
} HbrClusterStatus;

/* @status is valid during the callback. It is NULL with @error. */
typedef void (*HbrClusterStatusFunc) (const HbrClusterStatus *status, const GError *error,
                                      gpointer data);

/* Gives HBase's version, and with HBR_DETAIL_FULL all the rest. */
void hbr_admin_read_status (const HbrCaller *caller, HbrDetail detail,
                            HbrClusterStatusFunc callback, gpointer data);
