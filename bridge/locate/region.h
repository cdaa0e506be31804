/* A region and the server that held it when we last looked. Immutable, so any thread may hold a
 * reference and read the fields. */
#pragma once

#include "bridge/cluster.h"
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
  gboolean hinted; /* the server is the word of the previous server, not of hbase:meta */

  const char *server; /* (nullable): interned "host:port" */
  gint64 server_start_code;

  HbrRegion **secondaries; /* replicas 1 and up */
  guint n_secondaries;
};

HbrRegion *hbr_region_ref (HbrRegion *region);
void hbr_region_unref (HbrRegion *region);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (HbrRegion, hbr_region_unref)

/* Returns: (nullable): NULL if @row, a row of hbase:meta, describes no region. */
HbrRegion *hbr_region_new_from_meta (const HbrResult *row);

/* The region of hbase:meta itself. */
HbrRegion *hbr_region_new_meta (const char *server);
HbrRegion *hbr_region_new_moved (const HbrRegion *region, const char *server);

/* Returns: how a request names @region, whose name it borrows. */
struct Pb__RegionSpecifier *hbr_region_specify (const HbrRegion *region, HbrArena *arena);

/* A place in a table: a row, or for reversed scans the place just before one. Before the empty
 * row means the table's end. */
typedef struct
{
  HbrSlice row;
  gboolean before;
} HbrPlace;

gboolean hbr_region_contains (const HbrRegion *region, HbrPlace place);

/* Returns: the interned "host:port". */
const char *hbr_address_join (const char *host, guint port);

/* Returns: (transfer full): the host of "host:port". */
char *hbr_address_split (const char *address, guint *port);
