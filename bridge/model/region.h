/* A region and the server that held it when we last looked. Immutable, so any thread may hold a
 * reference and read the fields. */
#pragma once

#include "bridge/base/caller.h"
#include "bridge/model/cell.h"
#include "common/arena.h"

typedef struct HbrRegion HbrRegion;

struct HbrRegion
{
  HbrSlice table;
  HbrSlice name;
  HbrSlice start_key;
  HbrSlice end_key; /* empty for the last region */
  guint64 id;
  guint replica_id;
  gboolean offline;
  gboolean split;  /* a parent, which its daughters have replaced */
  gboolean open;   /* by hbase:meta's state column */
  gboolean hinted; /* the previous server named this one; hbase:meta has not */

  const char *server; /* (nullable): interned "host:port" */
  gint64 server_start_code;

  /* What RPCs to this server have met. */
  gint64 failing_since_us; /* 0 if they have not failed */
  gint64 recheck_us;       /* hbase:meta has just confirmed it, and is not asked again until then */
  gboolean needs_check;    /* it must be looked up before it is used */

  HbrRegion **secondaries; /* replicas 1 and up */
  guint n_secondaries;
};

/* Returns: @region, with one more reference. */
HbrRegion *hbr_region_ref (HbrRegion *region);

/* Frees @region with its last reference. */
void hbr_region_unref (HbrRegion *region);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (HbrRegion, hbr_region_unref)

/* Returns: (nullable): NULL if @row, a row of hbase:meta, describes no region. */
HbrRegion *hbr_region_new_from_meta (const HbrResult *row);

/* The region of hbase:meta itself. */
HbrRegion *hbr_region_new_meta (const char *server);

/* Returns: a copy, which the caller may change until it shares it. */
HbrRegion *hbr_region_copy (const HbrRegion *region);

/* Returns: how long to leave hbase:meta alone about a location that has failed for @failing_us. */
static inline gint64
hbr_region_get_recheck_us (gint64 failing_us)
{
  return CLAMP (failing_us / 3, 50 * HBR_MS, 750 * HBR_MS);
}

/* Whether hbase:meta says that a server has @region open. */
static inline gboolean
hbr_region_is_open (const HbrRegion *region)
{
  return region->open && region->server != NULL;
}

#define HBR_ENCODED_NAME_LENGTH 32

/* Returns: (transfer none): the hash by which HBase's directories and logs name @region. */
HbrSlice hbr_region_get_encoded_name (const HbrRegion *region);

/* Returns: how a request names @region, whose name it borrows. */
struct Pb__RegionSpecifier *hbr_region_specify (const HbrRegion *region, HbrArena *arena);

/* Returns: (transfer container): each of @regions, followed by its secondary replicas. */
GPtrArray *hbr_regions_with_replicas (const GPtrArray *regions);

/* A place in a table: a row, or for reversed scans the place just before one. Before the empty
 * row means the table's end. */
typedef struct
{
  HbrSlice row;
  gboolean before;
} HbrPlace;

/* Whether @place is within the keys of @region. */
gboolean hbr_region_contains (const HbrRegion *region, HbrPlace place);

/* Adds to the trace that @caller's rows were found to be in @region. */
static inline void
hbr_region_trace_location (const HbrRegion *region, const HbrCaller *caller)
{
  g_autofree char *name = hbr_log_is_debugging () ? hbr_slice_describe (region->name) : NULL;

  hbr_trace (caller, "located in region '%s' on %s", name, region->server);
}
