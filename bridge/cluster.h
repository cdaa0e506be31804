/* The shared connection to HBase: one HbrCluster for the process, one HbrClient for each loop.
 *
 * Whatever takes an HbrClient runs on that client's loop. An asynchronous call completes exactly
 * once, and never before it returns. A @user is a string from g_intern_string (): the name that
 * HBase should run the call as, or NULL for the gateway's own. */
#pragma once

#include "bridge/error.h"
#include "common/loop.h"

typedef struct HbrCluster HbrCluster;
typedef struct HbrClient HbrClient;

/* How to log in to HBase: see bridge/security/security.h. */
typedef struct HbrSecurity HbrSecurity;

typedef struct
{
  char *zookeeper; /* "host:port,...", or NULL with bootstrap */
  char *znode_parent;
  char *bootstrap;       /* "host:port,..." of HBase servers, or NULL */
  HbrSecurity *security; /* (nullable): NULL is simple authentication, in plain text */
  GStrv unmerged_tables; /* (nullable) */
  gint64 call_timeout_ms;
  gint64 rpc_timeout_ms;
  gint64 max_cell_bytes; /* 0 for no limit */
  gint64 max_batch_items;
  gint64 max_call_bytes; /* the cells of one call, in either direction */
} HbrClusterOptions;

/* Does no I/O. @options must outlive the cluster, and the cluster its clients. */
HbrCluster *hbr_cluster_new (const HbrClusterOptions *options);
void hbr_cluster_free (HbrCluster *cluster);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (HbrCluster, hbr_cluster_free)

HbrClient *hbr_client_new (HbrCluster *cluster, HbrLoop *loop);

/* Fails what is in progress and closes the links, so that the loop can run dry. */
void hbr_client_close (HbrClient *client);

/* Call after hbr_client_close (), once the loop has ended. */
void hbr_client_free (HbrClient *client);

typedef enum
{
  HBR_FACT_META_SERVER, /* "host:port" */
  HBR_FACT_MASTER,      /* "host:port" */
  HBR_FACT_CLUSTER_ID,
  HBR_N_FACTS
} HbrFact;

/* @value is interned, or NULL with @error. */
typedef void (*HbrFactFunc) (const char *value, const GError *error, gpointer data);

/* Asks ZooKeeper or the bootstrap servers afresh: one attempt, of a few seconds at most. */
void hbr_client_discover (HbrClient *client, HbrFact fact, HbrFactFunc callback, gpointer data);
