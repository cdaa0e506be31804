/* The insides of a cluster and of a client, for the bridge's own files. */
#pragma once

#include "bridge/cluster.h"
#include "common/slice.h"

typedef struct HbrRegionCache HbrRegionCache;
typedef struct HbrWriteOrder HbrWriteOrder;
typedef struct HbrFamilyVersions HbrFamilyVersions;

/* Each part has its own lock. */
struct HbrCluster
{
  const HbrClusterOptions *options;
  HbrRegionCache *regions;
  HbrWriteOrder *write_order;
  HbrFamilyVersions *family_versions;
};

struct HbrClient
{
  HbrCluster *cluster;
  const HbrClusterOptions *options;
  HbrLoop *loop;
  gboolean closed;

  GHashTable *links;   /* rpc/link.c */
  GHashTable *lanes;   /* dispatch/lane.c */
  GHashTable *lookups; /* locate/locator.c */
  struct HbrDiscovery *discovery;
  const char *master; /* (nullable): where rpc/request.c last reached it */
  GError *meta_trouble; /* (nullable): why hbase:meta cannot be read just now */
};

/* Returns: the monotonic time by which a call that starts now must end. */
gint64 hbr_client_new_deadline (const HbrClient *client);

/* Drops what is cached about @table. Call after a change to its schema or state. */
void hbr_client_forget_table (HbrClient *client, HbrSlice table);
