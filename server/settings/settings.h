/* The daemon's settings. Read-only once loaded, so any thread may read them. */
#pragma once

#include "bridge/cluster.h"

typedef struct
{
  HbrClusterOptions cluster;

  char *bind;
  gint64 port;
  gint64 status_port; /* negative: off */
  gint64 threads;
  gint64 default_api;
  gboolean read_only;

  gint64 scanner_idle_ms;
  gint64 drain_timeout_ms;
  gint64 max_message_bytes;
  gint64 max_scanners;
  gint64 max_connections;
  gint64 max_buffered_bytes;

  char *tls_cert; /* (nullable), like the next two */
  char *tls_key;
  char *tls_client_ca;
  gboolean allow_unauthenticated;

  /* Every key of core-site.xml, hbase-site.xml and -D, with its value expanded and trimmed. */
  GHashTable *properties;
} HbrSettings;
